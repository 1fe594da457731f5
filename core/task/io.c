#include "core/task/io.h"

#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ACCEPT_PAUSE_MS = 100 };

struct io {
    uv_poll_t poll;
    struct condition readable;
    struct condition writable;
    int fd;
    int events;     /* what `poll` watches */
    bool polled;    /* false for what epoll refuses, which is always ready */
    bool is_socket; /* borrowed, and kept from blocking call by call */
    bool blocks;    /* borrowed, and safe only right after poll says so */
};

static void on_poll(uv_poll_t *poll, int status, int events);

static void watch(struct io *io, int events)
{
    if (events == io->events)
        return;
    io->events = events;
    if (events)
        uv_poll_start(&io->poll, events, on_poll);
    else
        uv_poll_stop(&io->poll);
}

/* Watching ends only when an event finds no waiter, which spares a busy stream two system calls. */
static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct io *io = CONTAINER_OF(poll, struct io, poll);
    if (status < 0) {
        io->events = 0; /* libuv has stopped watching; the next read or write tells the cause */
        events = UV_READABLE | UV_WRITABLE;
    }
    const int wanted = (io->readable.waiters.first ? UV_READABLE : 0) |
                       (io->writable.waiters.first ? UV_WRITABLE : 0);
    watch(io, io->events & (wanted | ~events));
    if (events & UV_READABLE)
        condition_signal(&io->readable);
    if (events & UV_WRITABLE)
        condition_signal(&io->writable);
}

struct io *io_adopt(uv_loop_t *loop, int fd)
{
    struct io *io = MEM_NEW(struct io);
    io->fd = fd;
    io->polled = uv_poll_init(loop, &io->poll, fd) == 0;
    return io;
}

/* A description of our own for the same pipe or terminal, so that its flags are ours; or -1. */
static int reopen(int fd, int flags)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return open(path, (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

struct io *io_borrow(uv_loop_t *loop, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    const int flags = fcntl(fd, F_GETFL);
    /* A pipe opened anew for reading never reports a writer that had already left. */
    const bool may_reopen = isatty(fd) || (S_ISFIFO(status.st_mode) && (flags & O_WRONLY));
    const int own = may_reopen ? reopen(fd, flags) : -1;
    if (own >= 0)
        return io_adopt(loop, own);
    struct io *io = io_adopt(loop, fcntl(fd, F_DUPFD_CLOEXEC, 3));
    fcntl(fd, F_SETFL, flags);
    io->is_socket = S_ISSOCK(status.st_mode);
    io->blocks = io->polled && !io->is_socket;
    return io;
}

static void free_io(uv_handle_t *poll)
{
    free(CONTAINER_OF(poll, struct io, poll));
}

int io_release(struct io *io)
{
    assert(!io->readable.waiters.first && !io->writable.waiters.first);
    const int fd = io->fd;
    if (io->polled)
        uv_close((uv_handle_t *)&io->poll, free_io);
    else
        free(io);
    return fd;
}

void io_close(struct io *io)
{
    if (io)
        close(io_release(io));
}

int io_fd(const struct io *io)
{
    return io->fd;
}

static int wait_for(struct task *task, struct io *io, int event, int64_t deadline)
{
    if (!io->polled)
        return task_yield(task);
    watch(io, io->events | event);
    return condition_wait(task, event == UV_READABLE ? &io->readable : &io->writable, deadline);
}

int io_wait_readable(struct task *task, struct io *io, int64_t deadline)
{
    return wait_for(task, io, UV_READABLE, deadline);
}

int io_wait_writable(struct task *task, struct io *io, int64_t deadline)
{
    return wait_for(task, io, UV_WRITABLE, deadline);
}

static bool would_block(const struct io *io, short event)
{
    struct pollfd ready = {.fd = io->fd, .events = event};
    if (!io->blocks || poll(&ready, 1, 0) > 0)
        return false;
    errno = EAGAIN;
    return true;
}

static ssize_t try_read(const struct io *io, void *bytes, size_t most)
{
    if (io->is_socket)
        return recv(io->fd, bytes, most, MSG_DONTWAIT);
    return would_block(io, POLLIN) ? -1 : read(io->fd, bytes, most);
}

static ssize_t try_write(const struct io *io, const void *bytes, size_t length)
{
    if (io->is_socket)
        return send(io->fd, bytes, length, MSG_DONTWAIT);
    if (would_block(io, POLLOUT))
        return -1;
    return write(io->fd, bytes, io->blocks ? SMALLER(length, PIPE_BUF) : length);
}

/* Waits first, so that a source which never runs dry cannot keep the loop to itself. */
int io_read(struct task *task, struct io *io, struct buf *out, size_t most, int64_t deadline,
            struct error *error)
{
    for (;;) {
        const int waited = io_wait_readable(task, io, deadline);
        if (waited == -ECANCELED)
            return error_set(error, waited, "interrupted");
        const ssize_t got = try_read(io, buf_reserve(out, most), most);
        if (got > 0) {
            buf_commit(out, (size_t)got);
            return 0;
        }
        if (got == 0 || (errno == EIO && io->polled))
            return error_set(error, ENODATA, "the other end has closed");
        if (errno != EAGAIN && errno != EINTR)
            return error_errno(error, "cannot read");
        if (waited < 0)
            return error_set(error, waited, "nothing arrived in time");
    }
}

int io_write(struct task *task, struct io *io, const void *bytes, size_t length, int64_t deadline,
             struct error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t put = try_write(io, (const char *)bytes + done, length - done);
        if (put >= 0) {
            done += (size_t)put;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR)
            return error_errno(error, "cannot write");
        const int waited = io_wait_writable(task, io, deadline);
        if (waited < 0)
            return error_set(error, waited, "cannot write: %s", strerror(-waited));
    }
    return 0;
}

int io_accept(struct task *task, struct io *io, int *fd, struct error *error)
{
    for (;;) {
        if (io_wait_readable(task, io, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
        *fd = accept4(io->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (*fd >= 0)
            return 0;
        if (errno == EMFILE || errno == ENFILE)
            task_sleep(task, ACCEPT_PAUSE_MS);
        else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
            return error_errno(error, "cannot accept a connection");
    }
}

bool io_accept_retrying(struct task *task, struct io *io, int *fd)
{
    while (!task_is_cancelled(task)) {
        if (io_accept(task, io, fd, NULL) == 0)
            return true;
        task_sleep(task, ACCEPT_PAUSE_MS);
    }
    return false;
}
