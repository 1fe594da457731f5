#include "guest/terminals/program.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { PASSWD_MAX = 16 * 1024 * 1024, PASSWD_UID = 2, PASSWD_SHELL = 6, NAME_FILE_MAX = 256 };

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

static void set_environment(const struct term_open *open, const char *shell)
{
    setenv("TERM", "xterm-256color", 1);
    setenv("COLORTERM", "truecolor", 1);
    setenv("TERM_PROGRAM", "easel", 1);
    setenv("EASEL_TERMINAL", open->name, 1);
    setenv("SHELL", shell, 1);
    if (!getenv("LC_ALL") && !getenv("LC_CTYPE"))
        setenv("LANG", "C.UTF-8", 0);
    unsetenv("COLUMNS");
    unsetenv("LINES");
}

/* Runs in the child, and returns only if it fails. */
static void become(const struct term_open *open, const char *directory, int peer)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setsid() < 0 || ioctl(peer, TIOCSCTTY, 0) < 0)
        return;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(peer, fd);
    setenv("PWD", chdir(directory) == 0 ? directory : "/", 1);
    char *shell = find_shell();
    set_environment(open, shell);
    if (open->command.count > 0)
        execvp(open->command.items[0], open->command.items);
    else
        execl(shell, mem_format("-%s", strrchr(shell, '/') + 1), (char *)NULL);
}

/* The pipe closes when the program starts, or carries the reason why it did not. */
static int spawn(const struct term_open *open, const char *directory, int peer, pid_t *pid,
                 struct error *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0)
        return error_errno(error, "cannot start a process");
    *pid = fork();
    int reason = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        become(open, directory, peer);
        reason = errno;
        _exit(write(report[1], &reason, sizeof(reason)) < 0 ? 126 : 127);
    }
    close(report[1]);
    if (*pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &reason, sizeof(reason))) > 0)
        TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
    close(report[0]);
    if (reason == 0)
        return 0;
    return error_set(error, reason, "cannot run %s: %s",
                     open->command.count > 0 ? open->command.items[0] : "a shell",
                     strerror(reason));
}

int program_start(const struct term_open *open, const char *directory, int columns, int rows,
                  struct program *program, struct error *error)
{
    program->peer = -1;
    int result = open_terminal(program, error);
    if (result == 0) {
        program_resize(program, columns, rows);
        result = spawn(open, directory, program->peer, &program->pid, error);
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

bool program_has_unread(const struct program *program)
{
    int unread = 0;
    return ioctl(program->peer, FIONREAD, &unread) == 0 && unread > 0;
}

bool program_foreground_name(const struct program *program, char *name, size_t size)
{
    char *path = mem_format("/proc/%d/comm", tcgetpgrp(program->master));
    struct buf text = {0};
    bool found = file_read(path, NAME_FILE_MAX, &text, NULL) == 0;
    if (found)
        snprintf(name, size, "%s", text_trim(buf_text(&text)));
    buf_free(&text);
    free(path);
    return found;
}
