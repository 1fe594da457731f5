#include "guest/link/holder.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/unix_socket.h"
#include "core/link/session.h"
#include "core/task/io.h"
#include "guest/folders.h"
#include "guest/link/handover.h"
#include "guest/link/start_marker.h"
#include "guest/opener.h"
#include "guest/service.h"
#include "guest/uploads.h"
#include "guest/work.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    WITHOUT_PIPE_MS = 2 * 60000,
    SILENT_PIPE_MS = 15 * 60000, /* the client may be stopped, or its laptop closed */
    HANDOVER_MS = 5000,
    LAST_REQUESTS_MS = 1000, /* for what the client sent just before its goodbye */
};

struct holder {
    const struct opening *opening;
    struct guest guest;
    struct session *session;
    struct io *listener;
    struct task_group *services;
    struct task_group *carrier; /* the task on the present pipe */
    int next_front;             /* the connection that the next carrier takes */
    bool has_welcomed;
    bool is_over;
};

struct serving {
    struct guest *guest;
    struct channel *channel;
};

static void serve_channel(struct task *task, void *argument)
{
    struct serving *serving = argument;
    services_serve(task, serving->guest, serving->channel);
    free(serving);
}

static void accept_channels(struct task *task, void *argument)
{
    struct holder *holder = argument;
    struct channel *channel = NULL;
    while (session_accept(task, holder->session, &channel) == 0) {
        struct serving *serving = MEM_NEW(struct serving);
        *serving = (struct serving){&holder->guest, channel};
        task_group_spawn(holder->services, serve_channel, serving);
    }
}

static int welcome_client(struct holder *holder, struct byte_pipe *pipe,
                          const struct handover *handover)
{
    wire_set_heartbeat(session_wire(holder->session), handover->is_shared ? 0 : WIRE_HEARTBEAT_MS);
    const enum welcome_kind first = handover->is_unbegun ? WELCOME_UNBEGUN : WELCOME_NEW;
    const struct welcome welcome = {
        .kind = holder->has_welcomed ? WELCOME_RESUMED : first,
        .received = wire_received(session_wire(holder->session)),
        .machine = holder->guest.machine,
    };
    holder->has_welcomed = true;
    struct buf greeting = {0};
    greeting_put_welcome(&greeting, &welcome);
    const int result = session_attach(holder->session, pipe, handover->received, &greeting, NULL);
    buf_free(&greeting);
    return result;
}

/* By now it listens, so that a session which has begun can always be found. */
static bool may_begin(const struct holder *holder, const struct handover *handover)
{
    return holder->has_welcomed || !handover->is_shared ||
           start_marker_decide(holder->guest.store, holder->opening->session, START_BEGUN) !=
               START_CANCELLED;
}

static void use_pipe(struct task *task, struct holder *holder, const struct handover *handover)
{
    struct byte_pipe *pipe =
        byte_pipe_from_fds(task_loop(task), handover->read_fd, handover->write_fd);
    struct buf input = {0};
    int result = may_begin(holder, handover) ? welcome_client(holder, pipe, handover) : -EBADMSG;
    holder->guest.has_pipe = true;
    if (result == 0)
        result = session_read(task, holder->session, &input, NULL);
    holder->guest.has_pipe = false;
    session_detach(task, holder->session);
    pipe->close(task, pipe);
    buf_free(&input);
    if (result == 0 || result == -EBADMSG) {
        holder->is_over = true;
        condition_signal(&holder->guest.heartbeat);
    }
}

/* Closing the front's connection lets it exit, which is how the client sees the pipe end. */
static void carry(struct task *task, void *argument)
{
    struct holder *holder = argument;
    struct io *front = io_adopt(task_loop(task), holder->next_front);
    struct handover handover;
    if (io_wait_readable(task, front, clock_ms() + HANDOVER_MS) == 0 &&
        handover_receive(io_fd(front), &handover) == 0)
        use_pipe(task, holder, &handover);
    io_close(front);
}

/* The client has given up on the old pipe, whether or not it looks broken from here. */
static void accept_fronts(struct task *task, void *argument)
{
    struct holder *holder = argument;
    int front = -1;
    while (io_accept(task, holder->listener, &front, NULL) == 0) {
        task_group_cancel(holder->carrier);
        task_shield(task);
        task_group_wait(task, holder->carrier, 0, CLOCK_NEVER);
        task_unshield(task);
        holder->next_front = front;
        task_group_spawn(holder->carrier, carry, holder);
    }
}

/* Time is counted in bounded steps, because the clock runs on while the sandbox is frozen. */
static void await_end(struct task *task, struct holder *holder)
{
    const struct wire *wire = session_wire(holder->session);
    int64_t silent_ms = 0;
    int64_t detached_ms = 0;
    while (!holder->is_over && silent_ms < SILENT_PIPE_MS && detached_ms < WITHOUT_PIPE_MS) {
        const int64_t heard_at = wire_heard_at(wire);
        const int64_t began = clock_ms();
        condition_wait(task, &holder->guest.heartbeat, began + SESSION_BEAT_OVERDUE_MS);
        const int64_t step = SMALLER(clock_ms() - began, (int64_t)SESSION_BEAT_OVERDUE_MS);
        silent_ms = wire_heard_at(wire) == heard_at ? silent_ms + step : 0;
        const bool is_detached = silent_ms > 0 && task_group_count(holder->carrier) == 0;
        detached_ms = is_detached ? detached_ms + step : 0;
    }
}

/* Without a socket to listen on the link still works, but cannot be resumed. */
static int hold(struct task *task, void *argument)
{
    struct holder *holder = argument;
    uv_loop_t *loop = task_loop(task);
    holder->session = session_new(loop, WIRE_GUEST, &holder->guest.heartbeat);
    holder->services = task_group_new(loop);
    holder->carrier = task_group_new(loop);
    struct task_group *accepting = task_group_new(loop);
    task_group_spawn(holder->carrier, carry, holder);
    task_group_spawn(accepting, accept_channels, holder);
    char *path = handover_path(holder->guest.runtime_dir, holder->opening->session);
    int listener = -1;
    if (unix_socket_listen(path, &listener, NULL) == 0) {
        holder->listener = io_adopt(loop, listener);
        task_group_spawn(accepting, accept_fronts, holder);
    }

    await_end(task, holder);

    unlink(path);
    free(path);
    task_group_close(task, accepting);
    io_close(holder->listener);
    task_group_close(task, holder->carrier);
    if (holder->is_over) {
        start_marker_forget(holder->guest.store, holder->opening->session);
        task_group_wait(task, holder->services, 0, clock_ms() + LAST_REQUESTS_MS);
    }
    task_group_close(task, holder->services);
    session_free(holder->session);
    return 0;
}

void holder_allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 2 * (rlim_t)WIRE_CHANNELS_MAX) {
        limit.rlim_cur = SMALLER(limit.rlim_max, 2 * (rlim_t)WIRE_CHANNELS_MAX);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int holder_run(const struct opening *opening, const char *runtime_dir, int socket)
{
    holder_allow_more_descriptors();
    file_make_open_directories(opening->root);
    char *program = folders_program();
    char *store = folders_store(opening->root);
    opener_install(runtime_dir, program);
    if (store)
        uploads_expire(store, 0);
    struct holder holder = {
        .opening = opening,
        .guest =
            {
                .root = opening->root,
                .runtime_dir = runtime_dir,
                .program = program,
                .store = store,
                .work = work_open(runtime_dir),
                .jobs = map_new(),
                .machine = folders_machine(store),
            },
        .next_front = socket,
    };
    const int status = task_main(hold, &holder);
    map_free(holder.guest.jobs, NULL);
    work_close(holder.guest.work);
    free(store);
    free(program);
    return status;
}
