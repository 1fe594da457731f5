#include "fs/driver/barrier.h"

#include "fs/driver/freshness.h"
#include "fs/driver/grace.h"
#include "fs/driver/outbox.h"
#include "fs/driver/relister.h"
#include "fs/model/barrier.h"

enum { NEXT_LOCK_MS = 40, LONGEST_DELAY_MS = 500, LOOK_MS = 10, RUN_MS = 1000, RUN_LIMIT = 12 };

static bool is_held(const struct node *lock)
{
    return lock && lock->names && barrier_applies(lock->names->name);
}

/*
 * git ends its work by renaming a lock that it took inside another: then it is the others' turn. If
 * it removes that lock, it has lost a race, and its next try stands a chance only within the run.
 */
static bool is_running(const struct lock_run *run)
{
    const bool has_landed = run->nested && run->last->names && !is_held(run->last);
    return run->length > 0 && run->length < RUN_LIMIT && !has_landed &&
           clock_ms() - run->last_ms < RUN_MS;
}

void barrier_note_lock(struct node *node)
{
    struct lock_run *run = &volume_of(node)->outbox->locks;
    if (node->names)
        freshness_of(node->names->parent)->has_locks = true;
    freshness_expire(volume_of(node));
    run->length = is_running(run) ? run->length + 1 : 1;
    run->nested = is_held(run->last);
    run->last_ms = clock_ms();
    tree_release(run->last);
    run->last = tree_hold(node);
}

static bool is_worth_delaying(const struct volume *volume)
{
    const struct outbox *outbox = volume->outbox;
    const struct change *last = LIST_ITEM(volume->model.pending->changes.last, struct change, link);
    return last && last->record.operation.kind != FILE_CREATE && !outbox->hurried &&
           is_running(&outbox->locks);
}

void barrier_await_next(struct task *task, struct volume *volume)
{
    const int64_t began = clock_ms();
    /* When a program was last kept waiting, perhaps on its way to that lock. */
    int64_t busy = began;
    while (is_worth_delaying(volume) && clock_ms() - busy < NEXT_LOCK_MS &&
           clock_ms() - began < LONGEST_DELAY_MS &&
           condition_wait(task, &volume->outbox->work, clock_ms() + LOOK_MS) != -ECANCELED)
        if (volume->progress.waiters.first)
            busy = clock_ms();
}

int barrier_need(struct barrier **barrier, struct dentry *name, uint32_t mode,
                 const struct author *author, struct node **node)
{
    struct volume *volume = volume_of(name->parent);
    if (!*barrier) {
        if (volume->connectivity == CONNECTIVITY_OFFLINE)
            return -EAGAIN;
        *barrier = MEM_NEW(struct barrier);
        const int result = barrier_start(*barrier, name, mode, author);
        if (result < 0)
            return result;
    }
    if ((*barrier)->refusal)
        return -(*barrier)->refusal;
    if (volume->connectivity >= CONNECTIVITY_OFFLINE || volume->outbox->stuck)
        return -EAGAIN;
    if (!(*barrier)->node || relister_is_running(volume))
        return DEMAND_WAIT;
    if (tree_is_removed((*barrier)->node))
        return -EAGAIN;
    *node = (*barrier)->node;
    grace_end_all(volume);
    barrier_end(&volume->model, *barrier, true);
    free(*barrier);
    *barrier = NULL;
    return 0;
}

void barrier_abandon(struct volume *volume, struct barrier *barrier)
{
    if (barrier)
        barrier_end(&volume->model, barrier, false);
    free(barrier);
}
