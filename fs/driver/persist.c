#include "fs/driver/persist.h"

#include "fs/driver/outbox.h"
#include "fs/driver/snapshot.h"
#include "fs/model/history.h"
#include "fs/store/journal.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    SYNC_AFTER_MS = 600, /* which leaves the disk some of the promised second */
    HISTORIES_AFTER_MS = 1000,
    HISTORIES_AT_ONCE = 500,
    SNAPSHOT_AFTER_MS = 200,
    SNAPSHOT_COST_SHARE = 200, /* at most one part in this of the time goes to snapshots */
};

static void sync_paths(void *argument)
{
    const struct strings *paths = argument;
    for (size_t i = 0; i < paths->count; i++) {
        const int fd = open(paths->items[i], O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            fsync(fd);
            close(fd);
        }
    }
}

static bool is_unsynced(const struct volume *volume, const struct change *change, uint64_t up_to)
{
    const uint64_t number = change->record.operation.number;
    return change->record.journal == volume->model.pending->journal
               ? number > volume->outbox->synced && number <= up_to
               : volume->outbox->synced == 0;
}

static bool any_unsynced(const struct volume *volume, uint64_t up_to)
{
    const struct pending *pending = volume->model.pending;
    const struct list *const lists[] = {&pending->changes, &pending->collecting};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        LIST_EACH (change, lists[i], struct change, link)
            if (is_unsynced(volume, change, up_to))
                return true;
    return false;
}

static void sync_pending(struct task *task, struct volume *volume)
{
    struct pending *pending = volume->model.pending;
    /* A number of its own, so that even a journal without new changes counts as synced. */
    const uint64_t last = ++pending->last_number;
    struct strings paths = {0};
    LIST_EACH (change, &pending->changes, struct change, link) {
        const uint64_t bodies[] = {change->record.body, change->record.base};
        for (size_t i = 0; i < COUNT_OF(bodies) && is_unsynced(volume, change, last); i++)
            if (bodies[i])
                strings_adopt(&paths, bodies_path(journal_bodies(volume->journal), bodies[i]));
    }
    journal_add_files(volume->journal, &paths);
    task_offload(task, sync_paths, &paths);
    strings_free(&paths);
    volume->outbox->synced = last;
    volume_advance(volume);
}

static void keep_synced(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct outbox *outbox = volume->outbox;
    const struct pending *pending = volume->model.pending;
    while (!task_is_cancelled(task)) {
        const uint64_t last = pending->last_number;
        if (!pending_count(&volume->model) || (last <= outbox->synced && outbox->synced > 0)) {
            condition_wait(task, &outbox->unsynced, CLOCK_NEVER);
            continue;
        }
        const int64_t deadline = clock_ms() + SYNC_AFTER_MS;
        while (outbox->sync_wanted <= outbox->synced &&
               condition_wait(task, &outbox->sync_asked, deadline) == 0)
            continue;
        if (outbox->sync_wanted > outbox->synced || any_unsynced(volume, last))
            sync_pending(task, volume);
        if (clock_ms() - outbox->advanced_ms > SYNC_AFTER_MS && pending_count(&volume->model))
            journal_compact(volume->journal);
    }
}

static void keep_histories(struct task *task, void *argument)
{
    struct volume *volume = argument;
    int result = 0;
    while (result == 0) {
        if (!history_any_unstored(&volume->model)) {
            result = condition_wait(task, &volume->unstored, CLOCK_NEVER);
            continue;
        }
        result = task_sleep(task, HISTORIES_AFTER_MS);
        for (; result == 0 && history_any_unstored(&volume->model); result = task_sleep(task, 1))
            outbox_store_histories(volume, true, HISTORIES_AT_ONCE);
    }
}

static void keep_snapshot(struct task *task, void *argument)
{
    struct volume *volume = argument;
    uint64_t stored = volume->model.edition;
    int64_t pause_ms = SNAPSHOT_AFTER_MS;
    int result = 0;
    while (result == 0) {
        if (volume->model.edition == stored) {
            result = condition_wait(task, &volume->unstored, CLOCK_NEVER);
        } else if ((result = task_sleep(task, pause_ms)) == 0) {
            const int64_t began = clock_ms();
            stored = volume->model.edition;
            snapshot_save(volume);
            pause_ms = SNAPSHOT_AFTER_MS + (clock_ms() - began) * SNAPSHOT_COST_SHARE;
        }
    }
}

void persist_start(struct volume *volume)
{
    task_group_spawn(volume->tasks, keep_synced, volume);
    task_group_spawn(volume->tasks, keep_histories, volume);
    task_group_spawn(volume->tasks, keep_snapshot, volume);
}

uint64_t persist_sync(struct volume *volume)
{
    struct outbox *outbox = volume->outbox;
    if (!volume->model.pending->changes.first)
        return 0;
    outbox->sync_wanted = volume->model.pending->last_number;
    condition_signal(&outbox->sync_asked);
    return outbox->sync_wanted;
}

bool persist_has_synced(const struct volume *volume, uint64_t mark)
{
    return volume->outbox->synced >= mark || !volume->model.pending->changes.first;
}

void persist_finish(struct task *task, struct volume *volume)
{
    outbox_store_histories(volume, true, SIZE_MAX);
    if (any_unsynced(volume, UINT64_MAX))
        sync_pending(task, volume);
    snapshot_save(volume);
}
