#include "guest/link/demux.h"

#include "core/link/relay.h"
#include "core/link/session.h"
#include "core/task/process.h"
#include "guest/folders.h"
#include "guest/link/front.h"
#include "guest/link/holder.h"
#include "guest/link/start_marker.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Silence is counted in ticks, because the clock runs on while the sandbox is frozen. */
enum { TICK_MS = 60000, SILENT_TICKS_MAX = 15, FRONT_EXIT_MS = 5000 };

struct demux {
    char *program;
    struct stat installed;
    uint64_t machine;
    struct session *session;
    struct condition heartbeat;
    struct task_group *tasks;
    struct task *reader;
};

struct stream {
    struct demux *demux;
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

static bool is_program_intact(const struct demux *demux)
{
    struct stat now;
    return stat(demux->program, &now) == 0 && now.st_ino == demux->installed.st_ino &&
           now.st_ctim.tv_sec == demux->installed.st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == demux->installed.st_ctim.tv_nsec;
}

static void serve_stream(struct task *task, void *argument)
{
    struct stream *stream = argument;
    struct process *front = NULL;
    struct io *io = NULL;
    if (start_front(task_loop(task), stream->demux->program, &front, &io) == 0)
        relay_run(task, stream->channel, io, (struct relay_meter){0}, NULL);
    channel_close(stream->channel);
    io_close(io);
    int status = 0;
    if (front)
        process_wait(task, front, clock_ms() + FRONT_EXIT_MS, &status);
    process_close(task, front);
    free(stream);
}

/* If the program has been removed or spoiled, this ends, and the next dial installs it again. */
static void accept_streams(struct task *task, void *argument)
{
    struct demux *demux = argument;
    struct stream stream = {.demux = demux};
    while (session_accept(task, demux->session, &stream.channel) == 0) {
        if (!is_program_intact(demux)) {
            task_cancel(demux->reader);
            task_sleep_until(task, CLOCK_NEVER);
            channel_close(stream.channel);
            return;
        }
        task_group_spawn(demux->tasks, serve_stream, mem_copy(&stream, sizeof stream));
    }
}

static void end_in_silence(struct task *task, void *argument)
{
    struct demux *demux = argument;
    const struct wire *wire = session_wire(demux->session);
    for (int silent = 0; silent < SILENT_TICKS_MAX;) {
        const int64_t heard_at = wire_heard_at(wire);
        if (task_sleep(task, TICK_MS) < 0)
            return;
        silent = wire_heard_at(wire) == heard_at ? silent + 1 : 0;
    }
    task_cancel(demux->reader);
}

static int carry(struct task *task, void *argument)
{
    struct demux *demux = argument;
    uv_loop_t *loop = task_loop(task);
    demux->reader = task;
    demux->session = session_new(loop, WIRE_GUEST, &demux->heartbeat);
    wire_set_unpaced(session_wire(demux->session));
    wire_set_heartbeat(session_wire(demux->session), 0);
    demux->tasks = task_group_new(loop);
    task_group_spawn(demux->tasks, accept_streams, demux);
    task_group_spawn(demux->tasks, end_in_silence, demux);

    struct byte_pipe *pipe = byte_pipe_from_fds(loop, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                                fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    struct buf bytes = {0};
    greeting_put_welcome(&bytes, &(struct welcome){.machine = demux->machine});
    const int result = session_attach(demux->session, pipe, 0, &bytes, NULL);
    buf_truncate(&bytes, 0);
    if (result == 0)
        session_read(task, demux->session, &bytes, NULL);

    session_detach(task, demux->session);
    pipe->close(task, pipe);
    buf_free(&bytes);
    task_group_close(task, demux->tasks);
    session_free(demux->session);
    return 0;
}

int demux_run(const struct opening *opening)
{
    holder_allow_more_descriptors();
    char *store = folders_store(opening->root);
    start_marker_sweep(store);
    struct demux demux = {.program = folders_program(), .machine = folders_machine(store)};
    stat(demux.program, &demux.installed);
    const int status = task_main(carry, &demux);
    free(demux.program);
    free(store);
    return status;
}
