#include "core/task/process.h"

#include "core/base/file.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 1024 * 1024 };

struct process {
    uv_process_t handle;
    struct condition ended;
    int status; /* -1 while it runs */
    bool own_session;
};

static void on_exit_of(uv_process_t *handle, int64_t status, int signal)
{
    struct process *process = CONTAINER_OF(handle, struct process, handle);
    process->status = signal ? 128 + signal : (int)status;
    condition_signal(&process->ended);
}

static void free_process(uv_handle_t *handle)
{
    free(CONTAINER_OF(handle, struct process, handle));
}

int process_start(uv_loop_t *loop, const struct process_options *options, struct process **process,
                  struct error *error)
{
    uv_stdio_container_t streams[3];
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i].flags = options->streams[i] < 0 ? UV_IGNORE : UV_INHERIT_FD;
        streams[i].data.fd = options->streams[i];
    }
    const uv_process_options_t spawn = {
        .exit_cb = on_exit_of,
        .file = options->argv[0],
        .args = (char **)options->argv,
        .env = (char **)options->environment,
        .cwd = options->directory,
        .flags = options->own_session ? UV_PROCESS_DETACHED : 0,
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    struct process *started = MEM_NEW(struct process);
    started->status = -1;
    started->own_session = options->own_session;
    const int result = uv_spawn(loop, &started->handle, &spawn);
    if (result < 0) {
        uv_close((uv_handle_t *)&started->handle, free_process);
        return error_set(error, result, "cannot run %s: %s", spawn.file, uv_strerror(result));
    }
    *process = started;
    return 0;
}

int process_wait(struct task *task, struct process *process, int64_t deadline, int *status)
{
    const int result = process->status < 0 ? condition_wait(task, &process->ended, deadline) : 0;
    *status = process->status;
    return result;
}

pid_t process_id(const struct process *process)
{
    return process->handle.pid;
}

void process_signal(struct process *process, int signal)
{
    if (process->status < 0)
        kill(process->own_session ? -process->handle.pid : process->handle.pid, signal);
}

void process_close(struct task *task, struct process *process)
{
    if (!process)
        return;
    int status = 0;
    process_signal(process, SIGKILL);
    task_shield(task);
    process_wait(task, process, CLOCK_NEVER, &status);
    task_unshield(task);
    uv_close((uv_handle_t *)&process->handle, free_process);
}

static void collect(int *fd, struct buf *out)
{
    const ssize_t got = pread(*fd, buf_reserve(out, OUTPUT_LIMIT), OUTPUT_LIMIT, 0);
    buf_commit(out, (size_t)LARGER(got, 0));
    file_close(fd);
}

/* Output goes to memory files: a daemon that the program leaves behind would keep a pipe open. */
int process_run(struct task *task, char *const *argv, int64_t deadline,
                struct process_output *output, struct error *error)
{
    *output = (struct process_output){0};
    struct process_options options = {
        .argv = argv,
        .streams = {-1, memfd_create("out", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)},
        .own_session = true,
    };
    struct process *process = NULL;
    int result = options.streams[1] < 0 || options.streams[2] < 0
                     ? error_errno(error, "cannot run %s", argv[0])
                     : process_start(task_loop(task), &options, &process, error);
    if (result == 0 && (result = process_wait(task, process, deadline, &output->status)) < 0)
        result = error_set(error, result, "%s did not finish in time", argv[0]);
    process_close(task, process);
    collect(&options.streams[1], &output->out);
    collect(&options.streams[2], &output->errors);
    return result;
}

void process_output_free(struct process_output *output)
{
    buf_free(&output->out);
    buf_free(&output->errors);
}
