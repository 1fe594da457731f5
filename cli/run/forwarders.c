#include "cli/run/forwarders.h"

#include "cli/command.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/session.h"
#include "core/base/text.h"
#include "core/task/io.h"
#include "core/task/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each holds the lock of a file with this name and its process id, so a stale id is harmless. */
#define RECORD_PREFIX "forward-"

enum { READY_FD = STDERR_FILENO + 1, STOP_MS = 10000 };

static pid_t spawn(const char *program, const struct strings *operands, int ready)
{
    struct strings argv = {0};
    strings_add(&argv, program);
    strings_add(&argv, FORWARDERS_COMMAND);
    strings_add_all(&argv, operands->items);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ready, READY_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, READY_FD + 1);
    const pid_t pid = session_start(program, argv.items, environ, &actions);
    posix_spawn_file_actions_destroy(&actions);
    strings_free(&argv);
    return pid;
}

int forwarders_start(struct task *task, const struct strings *operands, struct error *error)
{
    int ends[2];
    char *program = realpath("/proc/self/exe", NULL);
    if (!program || pipe2(ends, O_CLOEXEC) < 0) {
        free(program);
        return error_errno(error, "cannot start a process");
    }
    const pid_t pid = spawn(program, operands, ends[1]);
    close(ends[1]);
    struct io *io = io_adopt(task_loop(task), ends[0]);
    struct buf said = {0};
    int result = pid < 0 ? error_set(error, -pid, "cannot run %s: %s", program, strerror(-pid))
                         : io_read(task, io, &said, 1, CLOCK_NEVER, error);
    int status = 0;
    if (result == -ENODATA && waitpid(pid, &status, 0) == pid)
        result = LARGER(WEXITSTATUS(status), STATUS_FAILED);
    buf_free(&said);
    io_close(io);
    free(program);
    return result;
}

void forwarders_enter(void)
{
    fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
}

int forwarders_detach(const struct sandbox *sandbox, struct error *error)
{
    char *directory = NULL;
    int result = sandbox_directory(sandbox, PLACE_RUNTIME, &directory, error);
    if (result < 0)
        return result;
    char *record = mem_format("%s/" RECORD_PREFIX "%d", directory, getpid());
    int lock = -1; /* held until the process ends */
    result = lock_try(record, &lock, error);
    free(record);
    free(directory);
    if (result == 0 && chdir("/") < 0)
        result = error_errno(error, "cannot change to /");
    if (result < 0)
        return result;
    fflush(stdout);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    file_close(&null);
    file_write_all(READY_FD, "", 1, NULL);
    close(READY_FD);
    return 0;
}

static int stop_one(struct task *task, const char *record, size_t *count, struct error *error)
{
    const pid_t pid = (pid_t)strtol(path_name(record) + strlen(RECORD_PREFIX), NULL, 10);
    if (pid > 1 && lock_is_held(record) && kill(pid, SIGTERM) == 0)
        ++*count;
    int lock = -1;
    const int result = lock_acquire(task, record, clock_ms() + STOP_MS, &lock, error);
    if (result == 0)
        unlink(record);
    file_close(&lock);
    return result < 0 ? error_prefix(error, result, "process %d goes on forwarding", pid) : 0;
}

int forwarders_stop(struct task *task, const struct sandbox *sandbox, size_t *count,
                    struct error *error)
{
    char *directory = NULL;
    int result = sandbox_directory(sandbox, PLACE_RUNTIME, &directory, error);
    struct strings names = {0};
    if (result == 0)
        file_list(directory, &names, NULL);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        char *record = path_join(directory, names.items[i]);
        if (text_starts_with(names.items[i], RECORD_PREFIX))
            result = stop_one(task, record, count, error);
        free(record);
    }
    strings_free(&names);
    free(directory);
    return result;
}
