#include "guest/terminals/program.h"

#include "core/base/file.h"
#include "core/base/session.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { PASSWD_MAX = 16 * 1024 * 1024, PASSWD_UID = 2, PASSWD_SHELL = 6 };

static bool is_shell(const char *path)
{
    return path && path[0] == '/' && access(path, X_OK) == 0 && !text_ends_with(path, "/nologin") &&
           !text_ends_with(path, "/false");
}

/* Read by hand, since a static program cannot load the name service's modules. */
static char *listed_shell(void)
{
    struct buf passwd = {0};
    struct strings lines = {0};
    char *uid = mem_format("%u", getuid());
    char *shell = NULL;
    if (file_read("/etc/passwd", PASSWD_MAX, &passwd, NULL) == 0)
        strings_split(&lines, buf_text(&passwd), '\n');
    for (size_t i = 0; i < lines.count && !shell; i++) {
        struct strings fields = {0};
        strings_split(&fields, lines.items[i], ':');
        if (fields.count > PASSWD_SHELL && text_equals(fields.items[PASSWD_UID], uid))
            shell = mem_string(fields.items[PASSWD_SHELL]);
        strings_free(&fields);
    }
    free(uid);
    strings_free(&lines);
    buf_free(&passwd);
    return shell;
}

static char *find_shell(void)
{
    char *listed = listed_shell();
    const char *choices[] = {getenv("SHELL"), listed, "/bin/bash", "/bin/sh"};
    size_t chosen = 0;
    while (chosen + 1 < COUNT_OF(choices) && !is_shell(choices[chosen]))
        chosen++;
    char *shell = mem_string(choices[chosen]);
    free(listed);
    return shell;
}

static int open_peer(int master)
{
    char path[PATH_MAX];
    errno = ptsname_r(master, path, sizeof(path));
    return errno ? -1 : open(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

static int open_terminal(struct program *program, struct error *error)
{
    program->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (program->master < 0 || unlockpt(program->master) < 0 ||
        (program->peer = open_peer(program->master)) < 0 || tcgetattr(program->peer, &settings) < 0)
        return error_errno(error, "cannot open a pseudo-terminal");
    settings.c_iflag |= IUTF8;
    tcsetattr(program->peer, TCSANOW, &settings);
    return 0;
}

static void make_environment(struct strings *environment, const char *terminal,
                             const char *directory, const char *shell)
{
    for (char **setting = environ; *setting; setting++)
        if (!text_starts_with(*setting, "COLUMNS=") && !text_starts_with(*setting, "LINES="))
            strings_add(environment, *setting);
    strings_set_variable(environment, mem_string("TERM=xterm-256color"));
    strings_set_variable(environment, mem_string("COLORTERM=truecolor"));
    strings_set_variable(environment, mem_string("TERM_PROGRAM=easel"));
    strings_set_variable(environment, mem_format("EASEL_TERMINAL=%s", terminal));
    strings_set_variable(environment, mem_format("PWD=%s", directory));
    strings_set_variable(environment, mem_format("SHELL=%s", shell));
    if (!getenv("LC_ALL") && !getenv("LC_CTYPE") && !getenv("LANG"))
        strings_add(environment, "LANG=C.UTF-8");
}

struct launch {
    const char *directory;
    struct strings environment;
    char terminal[PATH_MAX];
};

/* Not by fork, which would take longer with each terminal that the daemon holds. */
static pid_t launch_file(const struct launch *launch, const char *file, char *const *argv)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, launch->terminal, O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, launch->directory);
    const pid_t pid = session_start(file, argv, launch->environment.items, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static pid_t launch_command(const struct launch *launch, char *const *command)
{
    pid_t pid = launch_file(launch, command[0], command);
    if (pid == -ENOEXEC) { /* a script with no #! line */
        struct strings argv = {0};
        strings_add_all(&argv, (char *[]){"sh", "-c", "exec \"$0\" \"$@\"", NULL});
        strings_add_all(&argv, command);
        pid = launch_file(launch, "/bin/sh", argv.items);
        strings_free(&argv);
    }
    return pid;
}

static bool can_enter(const char *directory)
{
    struct stat status;
    return stat(directory, &status) == 0 && S_ISDIR(status.st_mode) && access(directory, X_OK) == 0;
}

static int spawn(const struct term_open *open, const char *directory, struct program *program,
                 struct error *error)
{
    if (open->directory && can_enter(open->directory))
        directory = open->directory;
    struct launch launch = {.directory = can_enter(directory) ? directory : "/"};
    char *shell = find_shell();
    char *login_name = mem_format("-%s", strrchr(shell, '/') + 1);
    make_environment(&launch.environment, open->name, launch.directory, shell);
    pid_t pid = -ptsname_r(program->master, launch.terminal, sizeof launch.terminal);
    if (pid == 0)
        pid = open->command.count > 0 ? launch_command(&launch, open->command.items)
                                      : launch_file(&launch, shell, (char *[]){login_name, NULL});
    strings_free(&launch.environment);
    free(login_name);
    free(shell);
    if (pid < 0)
        return error_set(error, -pid, "cannot run %s: %s",
                         open->command.count > 0 ? open->command.items[0] : "a shell",
                         strerror(-pid));
    program->pid = pid;
    return 0;
}

int program_start(const struct term_open *open, const char *directory, int columns, int rows,
                  struct program *program, struct error *error)
{
    program->peer = -1;
    int result = open_terminal(program, error);
    if (result == 0) {
        program_resize(program, columns, rows);
        result = spawn(open, directory, program, error);
    }
    if (result < 0) {
        file_close(&program->peer);
        file_close(&program->master);
    }
    return result;
}

void program_resize(const struct program *program, int columns, int rows)
{
    const struct winsize size = {.ws_col = (uint16_t)columns, .ws_row = (uint16_t)rows};
    ioctl(program->master, TIOCSWINSZ, &size);
}

enum sync_tty program_tty(const struct program *program)
{
    struct termios settings;
    if (tcgetattr(program->master, &settings) < 0)
        return SYNC_TTY_UNKNOWN;
    if (!(settings.c_lflag & ICANON))
        return SYNC_TTY_RAW;
    return settings.c_lflag & ECHO ? SYNC_TTY_LINE : SYNC_TTY_HIDDEN;
}

bool program_has_unread(const struct program *program)
{
    int unread = 0;
    return ioctl(program->peer, FIONREAD, &unread) == 0 && unread > 0;
}
