#include "fs/driver/locks.h"

#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/freshness.h"
#include "fs/driver/outbox.h"
#include "fs/driver/sender.h"
#include "fs/model/revision.h"

enum {
    LINGER_MS = 100,     /* for the next lock of a program that keeps the file open */
    FAIR_HOLD_MS = 2000, /* after so long the sandbox gets a turn at the first chance, */
    TURN_MS = 50,        /* of this length; nor is it asked more often while it refuses */
    RETRY_MS = 1000,     /* for locks that were granted without the guest's */
};

enum answer { ANSWER_NONE, ANSWER_GRANTED, ANSWER_BUSY };

/* It is its task's, which ends when nothing is locked or asked for, here or there. */
struct locks {
    struct node *node; /* held */
    struct lock_table table;
    struct condition changed;
    uint32_t askers;
    uint64_t wanted; /* the order of the newest request */

    struct files_lock *remote;
    uint64_t asked; /* the order at which the last attempt that has ended began */
    enum answer answer;
    int64_t answered_ms;
    int64_t paused_until;

    uint64_t emptied; /* the order at which the last lock here was given up */
    int64_t emptied_ms;
    bool is_yielding; /* no lock is granted until the guest's has been given back */
};

static struct locks *locks_of(const struct node *node)
{
    return node->file && node->file->content ? node->file->content->locks : NULL;
}

const struct lock_table *locks_table(const struct node *node)
{
    return locks_of(node) ? &locks_of(node)->table : NULL;
}

static bool is_local(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    return tree_is_removed(node) || volume->connectivity >= CONNECTIVITY_OFFLINE ||
           (volume->traits.size_max && !volume->traits.guest);
}

static bool is_sending(const struct volume *volume, const struct node *node, uint64_t order,
                       int64_t since_ms)
{
    const struct demand demand = {.since = order, .started = since_ms, .kind = DEMAND_QUIET};
    return sender_need_sent(volume, node, order, &demand) == DEMAND_WAIT;
}

/* The sandbox must have the file, under this name, and a file made only to be locked too. */
static void send_file(struct task *task, struct node *node)
{
    struct volume *volume = volume_of(node);
    if (!node->names->placed && node->size == 0)
        revision_publish(node);
    const uint64_t order = volume_tick(volume);
    const int64_t began = clock_ms();
    const struct node *awaited = tree_moving_name(node) ? NULL : node;
    if (is_sending(volume, awaited, order, began)) {
        plan_hurry(node);
        outbox_hurry(volume);
    }
    while (is_sending(volume, awaited, order, began) && !task_is_cancelled(task))
        condition_wait(task, &volume->progress, clock_ms() + RETRY_MS);
}

/* The changes in a watched directory have arrived ahead of the lock. */
static void freshen(struct node *node)
{
    if (freshness_is_watched(tree_parent(node)))
        return;
    freshness_expire(volume_of(node));
    volume_stale(node);
}

static void give_back(struct locks *locks)
{
    files_unlock(locks->remote);
    locks->remote = NULL;
    locks->paused_until = locks->is_yielding ? clock_ms() + TURN_MS : 0;
    locks->is_yielding = false;
}

/* A suspended program still holds its locks, so a request wakes the sandbox. */
static int ask_guest(struct task *task, struct locks *locks)
{
    struct volume *volume = volume_of(locks->node);
    const struct access access =
        connectivity_access(volume, locks->askers ? ACCESS_WAKES : ACCESS_QUIET);
    char *path = tree_path(locks->node);
    struct file_entry entry;
    struct error error = {0};
    int refusal = 0;
    const int result =
        files_lock(task, volume->files, &access, path, &locks->remote, &entry, &refusal, &error);
    connectivity_note_result(volume, result, &error);
    free(path);
    return refusal;
}

static void attempt(struct task *task, struct locks *locks)
{
    struct node *node = locks->node;
    if (!is_local(node))
        send_file(task, node);
    const uint64_t order = volume_tick(volume_of(node));
    const bool is_busy = !is_local(node) && ask_guest(task, locks) == EAGAIN;
    /* What has the name there is another file than the one that is open here. */
    if (locks->remote && tree_is_removed(node))
        give_back(locks);
    if (locks->remote)
        freshen(node);
    locks->asked = order;
    locks->answer = locks->remote ? ANSWER_GRANTED : is_busy ? ANSWER_BUSY : ANSWER_NONE;
    locks->answered_ms = clock_ms();
    locks->paused_until = is_busy ? clock_ms() + TURN_MS : 0;
    volume_advance(volume_of(node));
}

/* All changes count, since a database's journal must be gone before another may look. */
static void wind_down(struct task *task, struct locks *locks)
{
    struct volume *volume = volume_of(locks->node);
    const int64_t linger_end = locks->emptied_ms + LINGER_MS;
    if (is_sending(volume, NULL, locks->emptied, locks->emptied_ms))
        condition_wait(task, &volume->progress, clock_ms() + RETRY_MS);
    else if (!locks->is_yielding && locks->node->file->opens > 0 && clock_ms() < linger_end)
        condition_wait(task, &locks->changed, linger_end);
    else
        give_back(locks);
}

static int64_t next_attempt_ms(const struct locks *locks)
{
    if (locks->askers > 0 && (locks->wanted >= locks->asked || locks->answer == ANSWER_GRANTED))
        return locks->paused_until;
    return locks->table.count > 0 && volume_of(locks->node)->connectivity == CONNECTIVITY_AWAKE
               ? locks->answered_ms + RETRY_MS
               : CLOCK_NEVER;
}

static void tend(struct task *task, void *argument)
{
    struct locks *locks = argument;
    while (!task_is_cancelled(task) && (locks->remote || locks->askers || locks->table.count)) {
        const int64_t due = locks->remote ? CLOCK_NEVER : next_attempt_ms(locks);
        if (locks->remote && !files_lock_is_held(locks->remote))
            give_back(locks);
        else if (locks->remote && !locks->table.count && (!locks->askers || locks->is_yielding))
            wind_down(task, locks);
        else if (due <= clock_ms())
            attempt(task, locks);
        else
            condition_wait(task, &locks->changed, SMALLER(due, clock_ms() + RETRY_MS));
    }
    files_unlock(locks->remote);
    lock_table_free(&locks->table);
    content_of(locks->node)->locks = NULL;
    tree_release(locks->node);
    free(locks);
}

void locks_begin_asking(struct node *node)
{
    struct content *content = content_of(node);
    if (!content->locks) {
        content->locks = MEM_NEW(struct locks);
        content->locks->node = tree_hold(node);
        task_group_spawn(volume_of(node)->tasks, tend, content->locks);
    }
    content->locks->askers++;
}

void locks_end_asking(struct node *node)
{
    struct locks *locks = locks_of(node);
    if (locks && --locks->askers == 0)
        condition_signal(&locks->changed);
}

int locks_need(struct node *node, const struct demand *demand)
{
    struct locks *locks = locks_of(node);
    if (!locks)
        return -ENOTCONN;
    if (is_local(node) ||
        (locks->remote && files_lock_is_held(locks->remote) && !locks->is_yielding))
        return 0;
    if (locks->asked > demand->since && locks->answer != ANSWER_GRANTED)
        return locks->answer == ANSWER_BUSY ? -EAGAIN : 0;
    connectivity_set_wake_reason(volume_of(node), demand);
    locks->wanted = LARGER(locks->wanted, demand->since);
    condition_signal(&locks->changed);
    return DEMAND_WAIT;
}

static void note_change(struct locks *locks, size_t count_before)
{
    struct volume *volume = volume_of(locks->node);
    if (locks->remote && count_before > 0 && locks->table.count == 0) {
        revision_publish(locks->node);
        outbox_hurry(volume);
        locks->emptied = volume_tick(volume);
        locks->emptied_ms = clock_ms();
        locks->is_yielding = clock_ms() - locks->answered_ms > FAIR_HOLD_MS;
    }
    condition_signal(&locks->changed);
    if (locks->askers > 0)
        volume_advance(volume);
}

void locks_set(struct node *node, const struct lock *lock)
{
    struct locks *locks = locks_of(node);
    if (!locks)
        return;
    const size_t count = locks->table.count;
    lock_table_set(&locks->table, lock);
    note_change(locks, count);
}

void locks_close(struct node *node, uint64_t handle)
{
    struct locks *locks = locks_of(node);
    if (!locks)
        return;
    const size_t count = locks->table.count;
    lock_table_close(&locks->table, handle);
    note_change(locks, count);
}
