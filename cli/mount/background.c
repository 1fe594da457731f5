#include "cli/mount/background.h"

#include "cli/output.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/session.h"
#include "core/base/text.h"
#include "core/task/io.h"
#include "fs/control/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOG_LIMIT = 1 << 20, LINE_PIECE = 4096 };

/* The first byte of each line that the mount sends its starter. */
enum { SAYS_NOTICE = 'n', SAYS_FAILED = 'f', SAYS_READY = 'r' };

struct background {
    int starter; /* -1 once it has been answered */
    char *log_path;
};

static int spawn(char *const *argv, int output, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    const pid_t pid = session_start(argv[0], argv, environ, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return pid < 0 ? error_set(error, -pid, "cannot run %s: %s", argv[0], strerror(-pid)) : 0;
}

static int await_start(struct task *task, struct io *io, struct error *error)
{
    struct buf said = {0};
    int result = 0;
    for (bool ready = false; result == 0 && !ready;) {
        char *line = buf_text(&said), *end = strchr(line, '\n');
        if (!end) {
            if ((result = io_read(task, io, &said, LINE_PIECE, CLOCK_NEVER, error)) == -ENODATA)
                result = error_set(error, EIO, "the mount ended at once; try it with --foreground");
            continue;
        }
        *end = '\0';
        ready = line[0] == SAYS_READY;
        if (line[0] == SAYS_NOTICE)
            output_notice("%s", line + 1);
        else if (line[0] == SAYS_FAILED)
            result = error_set(error, EIO, "%s", line + 1);
        buf_consume(&said, (size_t)(end - line) + 1);
    }
    buf_free(&said);
    return result;
}

int background_start(struct task *task, const struct strings *arguments, struct error *error)
{
    int ends[2];
    char *program = realpath("/proc/self/exe", NULL);
    if (!program || pipe2(ends, O_CLOEXEC) < 0) {
        free(program);
        return error_errno(error, "cannot start the mount");
    }
    struct strings argv = {0};
    strings_adopt(&argv, program);
    strings_add(&argv, BACKGROUND_COMMAND);
    strings_add_all(&argv, arguments->items);
    int result = spawn(argv.items, ends[1], error);
    close(ends[1]);
    struct io *io = io_adopt(task_loop(task), ends[0]);
    if (result == 0)
        result = await_start(task, io, error);
    io_close(io);
    strings_free(&argv);
    return result;
}

/* Standard error is the log, so that what libraries print is in it too. */
static void open_log(const struct background *background)
{
    int fd = -1;
    if (background->log_path && file_open_private(background->log_path, O_APPEND, &fd, NULL) == 0)
        dup2(fd, STDERR_FILENO);
    file_close(&fd);
}

static void write_log(const struct background *background, const char *line)
{
    struct stat status;
    if (background->log_path && fstat(STDERR_FILENO, &status) == 0 && status.st_size > LOG_LIMIT) {
        char *old = mem_format("%s.old", background->log_path);
        rename(background->log_path, old);
        free(old);
        open_log(background);
    }
    fprintf(stderr, "%s %s\n", clock_local(clock_wall_ms(), CLOCK_DATE_SECONDS).text, line);
}

struct background *background_enter(const char *point)
{
    struct background *background = MEM_NEW(struct background);
    background->starter = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    char *folder = NULL, *address = control_address(point);
    if (places_directory(PLACE_STATE, BACKGROUND_LOG_FOLDER, &folder, NULL) == 0)
        background->log_path = mem_format("%s/mount-%s.log", folder, path_name(address));
    open_log(background);
    free(address);
    free(folder);
    return background;
}

static void say(struct background *background, char kind, const char *text)
{
    struct buf line = {0};
    text_append_printable(&line, text, strlen(text));
    if (background->starter >= 0)
        dprintf(background->starter, "%c%s\n", kind, buf_text(&line));
    if (kind != SAYS_NOTICE)
        file_close(&background->starter);
    write_log(background, buf_text(&line));
    buf_free(&line);
}

void background_notice(void *context, const char *line)
{
    say(context, SAYS_NOTICE, line);
}

void background_ready(struct background *background)
{
    /* It must not keep the starter's directory busy. */
    say(background, SAYS_READY, chdir("/") == 0 ? "mounted" : "mounted, but cannot change to /");
}

void background_leave(struct background *background, const struct error *error)
{
    say(background, SAYS_FAILED, error ? error->text : "unmounted");
    free(background->log_path);
    free(background);
}
