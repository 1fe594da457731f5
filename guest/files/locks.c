#include "guest/files/locks.h"

#include "core/base/file.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/look.h"
#include "guest/files/notifier.h"
#include "guest/files/services.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 1000 };

struct lock {
    struct list_link link;
    int fd;
    struct stat file;
};

static const struct lock *find(const struct guest *guest, const struct stat *file)
{
    LIST_EACH (lock, &guest->locks, struct lock, link) {
        if (lock->file.st_dev == file->st_dev && lock->file.st_ino == file->st_ino)
            return lock;
    }
    return NULL;
}

bool locks_cover(const struct guest *guest, const struct stat *file)
{
    return find(guest, file) != NULL;
}

/*
 * The lock belongs to the open file and not to the process, or each read of the guest's would end
 * it. Where the file cannot be written to, nobody else can have a write lock either.
 */
static int lock_records(int fd, bool is_writable)
{
    struct flock other = {.l_type = F_WRLCK};
    const struct flock whole = {.l_type = is_writable ? F_WRLCK : F_RDLCK};
    if (fcntl(fd, F_OFD_SETLK, &whole) < 0 || fcntl(fd, F_OFD_GETLK, &other) < 0)
        return errno == EACCES ? -EAGAIN : -errno;
    return other.l_type == F_UNLCK ? 0 : -EAGAIN;
}

static int acquire(const struct call *call, const char *path, struct lock *lock)
{
    int result = look_open(call->root, path, &lock->fd);
    const int writable =
        result < 0 ? -1 : openat(call->root, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (writable >= 0) {
        file_close(&lock->fd);
        lock->fd = writable;
        result = 0;
    }
    if (lock->fd < 0 || fstat(lock->fd, &lock->file) < 0)
        return lock->fd < 0 ? result : -errno;
    /* The client may ask again before its giving up has arrived. */
    const struct lock *held = find(call->guest, &lock->file);
    if (held)
        return dup3(held->fd, lock->fd, O_CLOEXEC) < 0 ? -errno : 0;
    result = lock_records(lock->fd, writable >= 0);
    return result == 0 && flock(lock->fd, LOCK_EX | LOCK_NB) < 0 ? -errno : result;
}

static void answer(struct call *call, const struct lock *lock, int refusal)
{
    struct notifier *notifier = call->guest->notifier;
    if (notifier && refusal == 0)
        notifier_catch_up(notifier);
    const struct file_entry entry = refusal == 0 ? look_at_open(lock->fd) : (struct file_entry){0};
    pack_number(&call->records.draft, (uint64_t)refusal);
    message_pack_entry(&call->records.draft, &entry);
    pack_number(&call->records.draft, notifier ? notifier_count(notifier) : 0);
    records_post(&call->records);
    records_post_rest(&call->records);
}

/* A session waits long for its client to come back, and the sandbox's programs must not. */
static void hold(struct task *task, const struct call *call)
{
    for (int64_t outage_ms = 0; outage_ms < MESSAGE_LOCK_OUTAGE_MS;) {
        const int64_t deadline = clock_ms() + LOOK_EVERY_MS;
        if (channel_await_end(task, call->records.channel, deadline) != -ETIMEDOUT)
            return;
        outage_ms = call->guest->has_pipe ? 0 : outage_ms + LOOK_EVERY_MS;
    }
}

static int serve(struct task *task, struct call *call, struct error *error)
{
    struct unpack in;
    int result = records_next(task, &call->records, &in, error);
    if (result < 0)
        return result;
    char *path = message_unpack_path(&in);
    result = call_check(&in, error);
    struct lock lock = {.fd = -1};
    const int refusal = result < 0 ? EINVAL : -acquire(call, path, &lock);
    if (result == 0)
        answer(call, &lock, refusal);
    if (refusal == 0) {
        list_append(&call->guest->locks, &lock.link);
        hold(task, call);
        list_remove(&call->guest->locks, &lock.link);
    }
    file_close(&lock.fd);
    free(path);
    return result;
}

int files_serve_lock(struct task *task, struct guest *guest, struct channel *channel,
                     const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, serve, error);
}
