#include "fs/volume/barrier.h"

#include "core/base/text.h"
#include "core/files/digest.h"
#include "fs/volume/edit.h"
#include "fs/volume/listing.h"
#include "fs/volume/recheck.h"
#include "fs/volume/seen.h"

enum { NEXT_LOCK_MS = 40, LONGEST_DELAY_MS = 500, LOOK_MS = 10, RUN_MS = 1000, RUN_LIMIT = 12 };

struct barrier {
    struct volume *volume;
    struct change *change; /* until it is answered */
    int refusal;
    struct node *node; /* held, once the sandbox has made it */
};

bool barrier_applies(const char *name)
{
    return text_ends_with(name, ".lock");
}

void barrier_answer(struct change *change, int refusal)
{
    change->barrier->refusal = refusal;
    change->barrier->change = NULL;
    change->barrier = NULL;
}

/* In the journal's own row, so that no crash falls between the making and the undoing. */
static void turn_into_removal(struct volume *volume, struct change *change)
{
    struct file_operation *operation = &change->record.operation;
    operation->kind = FILE_UNLINK;
    operation->number = 0;
    operation->expected = digest_expectation("", 0);
    operation->expected.ours = true;
    change->sending = false;
    journal_write(outbox_journal(volume), &change->record, NULL);
}

static struct node *make_node(struct dentry *name, uint32_t mode, const struct file_entry *entry)
{
    struct node *node = edit_new_node(name, FILE_REGULAR, mode);
    node->stamp = entry->stamp;
    tree_set_inode(node, entry->inode);
    name->placed = true;
    name->parent->directory->has_locks = true;
    seen_note(node, -1, true);
    return node;
}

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

static void note_lock(struct lock_run *run, struct node *node)
{
    run->length = is_running(run) ? run->length + 1 : 1;
    run->nested = is_held(run->last);
    run->last_ms = clock_ms();
    tree_release(run->last);
    run->last = tree_hold(node);
}

static bool is_worth_delaying(const struct outbox *outbox)
{
    const struct change *last = LIST_ITEM(outbox->changes.last, struct change, link);
    return last && last->record.operation.kind != FILE_CREATE && !outbox->hurried &&
           is_running(&outbox->locks);
}

void barrier_await_next(struct task *task, struct volume *volume)
{
    const int64_t began = clock_ms();
    /* When a program was last kept waiting, perhaps on its way to that lock. */
    int64_t busy = began;
    while (is_worth_delaying(volume->outbox) && clock_ms() - busy < NEXT_LOCK_MS &&
           clock_ms() - began < LONGEST_DELAY_MS &&
           condition_wait(task, &volume->outbox->work, clock_ms() + LOOK_MS) != -ECANCELED)
        if (volume->progress.waiters.first)
            busy = clock_ms();
}

void barrier_settle(struct volume *volume, struct change *change, const struct file_result *result)
{
    struct barrier *barrier = change->barrier;
    const bool usable = barrier && !change->name->node && !tree_is_removed(change->name->parent);
    if (barrier)
        barrier_answer(change, usable || result->refusal ? result->refusal : EAGAIN);
    if (!result->refusal && !usable) {
        turn_into_removal(volume, change);
        return;
    }
    if (!result->refusal) {
        barrier->node =
            tree_hold(make_node(change->name, change->record.operation.mode, &result->entry));
        note_lock(&volume->outbox->locks, barrier->node);
        listing_expire(volume);
    }
    outbox_remove(volume, change);
}

static int start(struct barrier **barrier, struct node *directory, const char *name, uint32_t mode)
{
    struct volume *volume = volume_of(directory);
    struct change *change = outbox_prepare(FILE_CREATE, tree_claim(directory, name), NULL);
    change->record.operation.mode = mode;
    const int result = outbox_add(volume, change, NULL);
    if (result < 0)
        return result;
    *barrier = change->barrier = MEM_NEW(struct barrier);
    **barrier = (struct barrier){.volume = volume, .change = change};
    return 0;
}

int barrier_need(struct barrier **barrier, struct node *directory, const char *name, uint32_t mode,
                 struct node **node)
{
    struct volume *volume = volume_of(directory);
    if (!*barrier && volume->reach == REACH_OFFLINE)
        return -EAGAIN;
    int result = *barrier ? 0 : start(barrier, directory, name, mode);
    if (result < 0 || (*barrier)->refusal)
        return result < 0 ? result : -(*barrier)->refusal;
    if (volume->reach == REACH_OFFLINE || volume->reach == REACH_GONE || outbox_is_stuck(volume))
        return -EAGAIN;
    if (!(*barrier)->node || recheck_is_running(volume))
        return DEMAND_WAIT;
    if (tree_is_removed((*barrier)->node))
        return -EAGAIN;
    *node = (*barrier)->node;
    tree_release(*node);
    free(*barrier);
    *barrier = NULL;
    return 0;
}

void barrier_abandon(struct barrier *barrier)
{
    if (!barrier)
        return;
    struct change *change = barrier->change;
    if (change) {
        change->barrier = NULL;
        if (!change->record.operation.number && !change->sending)
            outbox_remove(barrier->volume, change);
    }
    if (barrier->node && barrier->node->names)
        edit_unlink(barrier->node->names);
    tree_release(barrier->node);
    free(barrier);
}
