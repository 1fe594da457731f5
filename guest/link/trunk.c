#include "guest/link/trunk.h"

#include "core/link/relay.h"
#include "core/link/session.h"
#include "core/task/process.h"
#include "guest/folders.h"
#include "guest/link/fate.h"
#include "guest/link/front.h"
#include "guest/link/holder.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Silence is counted in ticks, because the clock runs on while the sandbox is frozen. */
enum { TICK_MS = 60000, SILENT_TICKS_MAX = 15, FRONT_EXIT_MS = 5000 };

struct trunk {
    char *program;
    struct stat installed;
    uint64_t machine;
    struct session *session;
    struct condition heartbeat;
    struct task_group *tasks;
    struct task *reader;
};

struct branch {
    struct trunk *trunk;
    struct channel *channel;
};

static int start_front(uv_loop_t *loop, char *program, struct process **front, struct io **io)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    char *const argv[] = {program, "link", FRONT_SHARED_OPTION, NULL};
    const struct process_options options = {.argv = argv, .streams = {ends[1], ends[1], -1}};
    const int result = process_start(loop, &options, front, NULL);
    close(ends[1]);
    *io = io_adopt(loop, ends[0]);
    return result;
}

static bool is_program_intact(const struct trunk *trunk)
{
    struct stat now;
    return stat(trunk->program, &now) == 0 && now.st_ino == trunk->installed.st_ino &&
           now.st_ctim.tv_sec == trunk->installed.st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == trunk->installed.st_ctim.tv_nsec;
}

static void serve_branch(struct task *task, void *argument)
{
    struct branch *branch = argument;
    struct process *front = NULL;
    struct io *io = NULL;
    if (start_front(task_loop(task), branch->trunk->program, &front, &io) == 0)
        relay_run(task, branch->channel, io, (struct relay_meter){0}, NULL);
    channel_close(branch->channel);
    io_close(io);
    int status = 0;
    if (front)
        process_wait(task, front, clock_ms() + FRONT_EXIT_MS, &status);
    process_close(task, front);
    free(branch);
}

/* If the program has been removed or spoiled, this ends, and the next dial installs it again. */
static void accept_branches(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    struct branch branch = {.trunk = trunk};
    while (session_accept(task, trunk->session, &branch.channel) == 0) {
        if (!is_program_intact(trunk)) {
            task_cancel(trunk->reader);
            task_sleep_until(task, CLOCK_NEVER);
            channel_close(branch.channel);
            return;
        }
        task_group_spawn(trunk->tasks, serve_branch, mem_copy(&branch, sizeof branch));
    }
}

static void end_in_silence(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    const struct wire *wire = session_wire(trunk->session);
    for (int silent = 0; silent < SILENT_TICKS_MAX;) {
        const int64_t heard_at = wire_heard_at(wire);
        if (task_sleep(task, TICK_MS) < 0)
            return;
        silent = wire_heard_at(wire) == heard_at ? silent + 1 : 0;
    }
    task_cancel(trunk->reader);
}

static int carry(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    uv_loop_t *loop = task_loop(task);
    trunk->reader = task;
    trunk->session = session_new(loop, WIRE_GUEST, &trunk->heartbeat);
    wire_set_unpaced(session_wire(trunk->session));
    wire_set_heartbeat(session_wire(trunk->session), 0);
    trunk->tasks = task_group_new(loop);
    task_group_spawn(trunk->tasks, accept_branches, trunk);
    task_group_spawn(trunk->tasks, end_in_silence, trunk);

    struct byte_pipe *pipe = byte_pipe_from_fds(loop, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                                fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    struct buf bytes = {0};
    greeting_put_welcome(&bytes, &(struct welcome){.machine = trunk->machine});
    const int result = session_attach(trunk->session, pipe, 0, &bytes, NULL);
    buf_truncate(&bytes, 0);
    if (result == 0)
        session_read(task, trunk->session, &bytes, NULL);

    session_detach(task, trunk->session);
    pipe->close(task, pipe);
    buf_free(&bytes);
    task_group_close(task, trunk->tasks);
    session_free(trunk->session);
    return 0;
}

int trunk_run(const struct opening *opening)
{
    holder_allow_more_descriptors();
    char *store = folders_store(opening->root);
    fate_sweep(store);
    struct trunk trunk = {.program = folders_program(), .machine = folders_machine(store)};
    stat(trunk.program, &trunk.installed);
    const int status = task_main(carry, &trunk);
    free(trunk.program);
    free(store);
    return status;
}
