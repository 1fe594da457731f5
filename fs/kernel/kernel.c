#include "fs/kernel/call.h"

#include "fs/kernel/authors.h"
#include "fs/kernel/replay.h"
#include "fs/kernel/stale.h"
#include "fs/mount_point.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BACKGROUND_REQUESTS = 4096,
    LINGER_NS = 50 * 1000, /* a program's next request usually comes sooner than a wake-up would */
    TURN_NS = 1000 * 1000, /* then the rest of the loop runs */
    VAIN_LINGER_LIMIT = 4,
    LINGER_RETRY_EVERY = 8,
    DRAIN_LIMIT = 100000,
};

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    const unsigned wanted = FUSE_CAP_ASYNC_READ | FUSE_CAP_ATOMIC_O_TRUNC |
                            FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_AUTO_INVAL_DATA |
                            FUSE_CAP_READDIRPLUS | FUSE_CAP_NO_OPENDIR_SUPPORT |
                            FUSE_CAP_POSIX_LOCKS | FUSE_CAP_FLOCK_LOCKS;
    connection->want = wanted & connection->capable;
    connection->max_background = connection->congestion_threshold = BACKGROUND_REQUESTS;
}

struct kernel *kernel_new(uv_loop_t *loop, struct volume_host *host)
{
    struct kernel *kernel = MEM_NEW(struct kernel);
    kernel->loop = loop;
    kernel->host = host;
    kernel->user = getuid();
    kernel->group = getgid();
    kernel->calls = task_group_new(loop);
    kernel->authors = authors_new();
    host->stale = stale_tell;
    host->happened = replay_event;
    host->gone = replay_note_gone;
    host->context = kernel;
    return kernel;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void stop_polling(struct kernel *kernel)
{
    if (kernel->poll)
        uv_close((uv_handle_t *)kernel->poll, free_handle);
    kernel->poll = NULL;
    condition_signal(&kernel->ended);
}

static bool serve_one(struct kernel *kernel)
{
    const int size = kernel->poll ? fuse_session_receive_buf(kernel->session, &kernel->request) : 0;
    if (size > 0)
        fuse_session_process_buf(kernel->session, &kernel->request);
    else if (size != -EAGAIN && size != -EINTR)
        stop_polling(kernel);
    return size > 0;
}

/* On a busy machine the program is not running meanwhile, and lingering only takes its time. */
static bool linger_for_one(struct kernel *kernel)
{
    if (serve_one(kernel))
        return true;
    if (++kernel->vain_lingers > VAIN_LINGER_LIMIT && kernel->vain_lingers % LINGER_RETRY_EVERY)
        return false;
    for (const uint64_t began = uv_hrtime(); kernel->poll && uv_hrtime() - began < LINGER_NS;) {
        if (serve_one(kernel)) {
            kernel->vain_lingers = 0;
            return true;
        }
    }
    return false;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct kernel *kernel = poll->data;
    const uint64_t began = uv_hrtime();
    kernel->call_waits = false;
    while (linger_for_one(kernel) && !kernel->call_waits && uv_hrtime() - began < TURN_NS)
        continue;
    if (status < 0)
        stop_polling(kernel);
}

void kernel_drain(struct kernel *kernel)
{
    for (size_t i = 0; i < DRAIN_LIMIT && serve_one(kernel); i++)
        continue;
}

static struct fuse_session *new_session(struct kernel *kernel)
{
    struct fuse_lowlevel_ops operations = {.init = on_init};
    attributes_register(&operations);
    directories_register(&operations);
    names_register(&operations);
    handles_register(&operations);
    locks_register(&operations);
    char *options = mem_format("-onosuid,nodev,noatime,fsname=easel,subtype=easel,%s",
                               kernel->host->read_only ? "ro" : "rw");
    struct fuse_args arguments = FUSE_ARGS_INIT(2, ((char *[]){"easel", options, NULL}));
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, kernel);
    fuse_opt_free_args(&arguments);
    free(options);
    return session;
}

int kernel_mount(struct kernel *kernel, struct top *top, const char *point, struct error *error)
{
    kernel->top = top;
    kernel->point = mem_string(point);
    if (access("/dev/fuse", R_OK | W_OK) < 0)
        return error_set(error, errno, "cannot use /dev/fuse: %s; 'easel doctor' says what to do",
                         strerror(errno));
    kernel->session = new_session(kernel);
    if (!kernel->session || fuse_session_mount(kernel->session, point) != 0)
        return error_set(error, EIO, "FUSE refused to mount %s; 'easel doctor' says what to do",
                         point);
    mount_point_is_ours(point, &kernel->device);
    const int fd = fuse_session_fd(kernel->session);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    kernel->poll = MEM_NEW(uv_poll_t);
    uv_poll_init(kernel->loop, kernel->poll, fd);
    kernel->poll->data = kernel;
    uv_poll_start(kernel->poll, UV_READABLE, on_readable);
    return 0;
}

int kernel_unmount(struct task *task, struct kernel *kernel, struct error *error)
{
    replay_stop_all(task, kernel);
    /* Success ends the mount's tasks, this one among them, before fusermount3 has exited. */
    task_shield(task);
    const int result = mount_point_detach(task, kernel->point, false, error);
    task_unshield(task);
    kernel->replays_off = false;
    kernel_drain(kernel);
    if (result == 0)
        stop_polling(kernel);
    return result;
}

bool kernel_is_mounted(const struct kernel *kernel)
{
    return kernel->poll;
}

struct condition *kernel_ended(struct kernel *kernel)
{
    return &kernel->ended;
}

void kernel_stop(struct task *task, struct kernel *kernel)
{
    /* A replayer may be waiting behind one of these. */
    task_group_cancel(kernel->calls);
    kernel->stopping = true;
    replay_stop_all(task, kernel);
    kernel_drain(kernel);
    stop_polling(kernel);
    task_group_close(task, kernel->calls);
    kernel->calls = NULL;
    if (kernel->session) {
        fuse_session_unmount(kernel->session);
        fuse_session_destroy(kernel->session);
    }
    kernel->session = NULL;
}

void kernel_free(struct kernel *kernel)
{
    LIST_EACH (handle, &kernel->handles, struct handle, link)
        free(handle);
    authors_free(kernel->authors);
    buf_free(&kernel->reply);
    buf_free(&kernel->unheard);
    free(kernel->request.mem);
    free(kernel->point);
    free(kernel);
}
