/* fcntl and flock locks. The kernel leaves all of their rules to whoever takes them on. */
#include "fs/driver/locks.h"

#include "fs/driver/grace.h"
#include "fs/kernel/call.h"

#include <fcntl.h>
#include <sys/file.h>

enum { DEADLOCK_LENGTH_MAX = 10 }; /* as in Linux */

static const struct lock *find_conflict(const struct call *call)
{
    const struct lock_table *table = locks_table(call->node);
    return table ? lock_table_conflict(table, &call->lock.wanted) : NULL;
}

static const struct lock *awaited_by(const struct kernel *kernel, uint64_t owner)
{
    LIST_EACH (call, &kernel->lock_waiters, struct call, lock.link) {
        if (call->lock.wanted.owner == owner)
            return find_conflict(call);
    }
    return NULL;
}

static bool would_deadlock(const struct call *call)
{
    const struct lock *blocker = find_conflict(call);
    for (int length = 0; blocker && length < DEADLOCK_LENGTH_MAX; length++) {
        if (blocker->owner == call->lock.wanted.owner)
            return true;
        blocker = awaited_by(call->kernel, blocker->owner);
    }
    return false;
}

static void begin_asking(struct call *call)
{
    if (!call->lock.is_asking)
        locks_begin_asking(call->node);
    call->lock.is_asking = true;
}

static int need_sandbox(struct call *call)
{
    begin_asking(call);
    return locks_need(call->node, &call->demand);
}

/* It has no time limit, and any signal ends it, as programs that set an alarm expect. */
static int wait_for_turn(struct call *call)
{
    struct list *waiters = &call->kernel->lock_waiters;
    if (call->lock.wanted.family == LOCK_OF_RANGE && !list_holds(waiters, &call->lock.link)) {
        if (would_deadlock(call))
            return -EDEADLK;
        if (call->again)
            list_append(waiters, &call->lock.link);
    }
    call->demand.since = volume_tick(call->volume);
    call->demand.started = clock_ms();
    begin_asking(call);
    if (!find_conflict(call))
        locks_need(call->node, &call->demand);
    return DEMAND_WAIT;
}

static void give_up(const struct call *call)
{
    struct lock none = call->lock.wanted;
    none.type = LOCK_NONE;
    locks_set(call->node, &none);
}

static int run_set(struct call *call)
{
    const struct lock *wanted = &call->lock.wanted;
    if (call->interrupted && call->lock.waits)
        return -EINTR;
    const bool is_blocked = find_conflict(call) != NULL;
    /* Or two programs that both turn a shared flock into an exclusive one would wait for ever. */
    if (is_blocked && wanted->family == LOCK_OF_FILE && !call->again)
        give_up(call);
    const int result = is_blocked ? -EAGAIN : wanted->type == LOCK_NONE ? 0 : need_sandbox(call);
    if (result == -EAGAIN && call->lock.waits)
        return wait_for_turn(call);
    if (result != 0)
        return result;
    if (wanted->type != LOCK_NONE)
        grace_end_all(call->volume);
    locks_set(call->node, wanted);
    return call_done(call);
}

/* A lock in the sandbox shows as an exclusive one on the whole file, with no process. */
static int run_get(struct call *call)
{
    const struct lock *held = find_conflict(call);
    const int result = held ? 0 : need_sandbox(call);
    if (result != 0 && result != -EAGAIN)
        return result;
    struct flock answer = {.l_type = result == 0 ? F_UNLCK : F_WRLCK};
    if (held)
        answer = (struct flock){
            .l_type = held->type == LOCK_SHARED ? F_RDLCK : F_WRLCK,
            .l_start = (off_t)held->first,
            .l_len = held->last == INT64_MAX ? 0 : (off_t)(held->last - held->first + 1),
            .l_pid = held->pid,
        };
    fuse_reply_lock(call->request, &answer);
    return 0;
}

static struct lock whole_file(enum lock_family family, const struct fuse_file_info *file)
{
    return (struct lock){
        .family = family, .owner = file->lock_owner, .handle = file->fh, .last = INT64_MAX};
}

static struct lock range_of(const struct flock *range, const struct fuse_file_info *file)
{
    struct lock lock = whole_file(LOCK_OF_RANGE, file);
    lock.type = range->l_type == F_WRLCK   ? LOCK_EXCLUSIVE
                : range->l_type == F_RDLCK ? LOCK_SHARED
                                           : LOCK_NONE;
    lock.pid = range->l_pid;
    lock.first = (uint64_t)range->l_start;
    if (range->l_len > 0)
        lock.last = lock.first + (uint64_t)range->l_len - 1;
    return lock;
}

static void on_getlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file,
                     struct flock *range)
{
    call_start(request, id, &(struct call){.run = run_get, .lock.wanted = range_of(range, file)});
}

static void on_setlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file,
                     struct flock *range, int waits)
{
    struct call call = {.run = run_set, .lock = {.wanted = range_of(range, file), .waits = waits}};
    call_start(request, id, &call);
}

static void on_flock(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, int operation)
{
    struct call call = {
        .run = run_set,
        .lock = {.wanted = whole_file(LOCK_OF_FILE, file), .waits = !(operation & LOCK_NB)},
    };
    call.lock.wanted.type = operation & LOCK_EX   ? LOCK_EXCLUSIVE
                            : operation & LOCK_SH ? LOCK_SHARED
                                                  : LOCK_NONE;
    call_start(request, id, &call);
}

void locks_note_flush(const struct call *call)
{
    const struct lock none = whole_file(LOCK_OF_RANGE, &call->file);
    locks_set(call->node, &none);
}

void locks_end_call(struct call *call)
{
    if (list_holds(&call->kernel->lock_waiters, &call->lock.link))
        list_remove(&call->kernel->lock_waiters, &call->lock.link);
    if (call->lock.is_asking)
        locks_end_asking(call->node);
}

void locks_register(struct fuse_lowlevel_ops *operations)
{
    operations->getlk = on_getlk;
    operations->setlk = on_setlk;
    operations->flock = on_flock;
}
