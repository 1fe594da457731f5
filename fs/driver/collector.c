#include "fs/driver/collector.h"

#include "core/base/file.h"
#include "core/files/hashing.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/outbox.h"
#include "fs/driver/reader.h"
#include "fs/model/displaced.h"
#include "fs/store/conflicts.h"
#include "fs/store/journal.h"

#include <unistd.h>

enum { PAUSE_MS = 2000, READY_MS = 3000, LOOK_MS = 20 };

int collector_fetch(struct task *task, struct volume *volume, enum access_intent intent,
                    struct files_kept_id id, uint64_t *body, int *fd, struct error *error)
{
    const struct access access = connectivity_access(volume, intent);
    const int result = bodies_create(journal_bodies(volume->journal), body, fd);
    if (result < 0)
        return error_set(error, result, "cannot store a conflict on this computer");
    return files_kept_read(task, volume->files, &access, id, *fd, error);
}

static int record(struct volume *volume, const struct change *change, uint64_t body,
                  struct error *error)
{
    const struct bodies *bodies = journal_bodies(volume->journal);
    const struct files_kept_id id = {change->record.journal, change->record.operation.number};
    struct conflict conflict = conflicts_describe(conflicts_owner(volume->sandbox),
                                                  CONFLICT_DISPLACED, displaced_path(change), id);
    char *file = bodies_path(bodies, body), *base = bodies_path(bodies, change->record.base);
    const int result =
        conflicts_record_with_base(&conflict, file, access(base, F_OK) == 0 ? base : NULL, error);
    if (result == 0)
        client_notice(sandbox_client(volume->sandbox), "%s: conflict %s on %s",
                      sandbox_title(volume->sandbox), conflict.id, conflict.path);
    free(file);
    free(base);
    conflict_free(&conflict);
    return result;
}

/* An editor's save takes several steps, and the file may be in the middle of one. */
static enum displaced_verdict judge(struct task *task, struct volume *volume,
                                    const struct change *change, const struct buf *bytes,
                                    uint64_t hash)
{
    struct demand demand = volume_demand(volume, 0, DEMAND_QUIET);
    enum displaced_verdict verdict = DISPLACED_NOT_READY;
    while ((verdict = displaced_judge(&volume->model, change, bytes, hash)) ==
           DISPLACED_NOT_READY) {
        struct node *node = tree_lookup(&volume->model.tree, displaced_path(change))->node;
        const bool is_hopeless = !tree_revision(node) && reader_need_whole(node, &demand) < 0;
        if (is_hopeless || clock_ms() - demand.started > READY_MS)
            return DISPLACED_CONFLICT;
        if (condition_wait(task, &volume->progress, clock_ms() + LOOK_MS) == -ECANCELED)
            break;
    }
    return verdict;
}

static int collect(struct task *task, struct volume *volume, const struct change *change,
                   uint64_t *hash, struct error *error)
{
    const struct files_kept_id id = {change->record.journal, change->record.operation.number};
    struct buf bytes = {0};
    uint64_t body = 0;
    int fd = -1;
    int result = collector_fetch(task, volume, ACCESS_WAKES, id, &body, &fd, error);
    if (result == 0) {
        hashing_file(task, fd, (uint64_t)lseek(fd, 0, SEEK_END), hash);
        const bool is_small =
            change->record.may_merge && outbox_read_body(&volume->model, body, &bytes);
        const enum displaced_verdict verdict =
            judge(task, volume, change, is_small ? &bytes : NULL, *hash);
        if (verdict != DISPLACED_SETTLED)
            result =
                verdict == DISPLACED_CONFLICT ? record(volume, change, body, error) : -ECANCELED;
    }
    file_close(&fd);
    buf_free(&bytes);
    outbox_remove_body(&volume->model, body);
    return result;
}

void collector_run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct outbox *outbox = volume->outbox;
    while (!task_is_cancelled(task)) {
        struct change *change =
            LIST_ITEM(volume->model.pending->collecting.first, struct change, link);
        if (!change) {
            condition_wait(task, &outbox->collectable, CLOCK_NEVER);
            continue;
        }
        struct error error = {0};
        uint64_t hash = 0;
        const int result = collect(task, volume, change, &hash, &error);
        const bool hopeless =
            result == -ENOENT || result == -EFBIG || volume->connectivity == CONNECTIVITY_GONE;
        if (result < 0 && result != -ECANCELED && (hopeless || !sandbox_is_trouble(result))) {
            error_format_prefix(&error, result, "%s had a conflict, whose copy was not fetched",
                                displaced_path(change));
            volume_note_problem(volume, &error);
        } else {
            connectivity_note_result(volume, result, &error);
        }
        if (result == 0 || (hopeless && result != -ECANCELED))
            displaced_finish(&volume->model, change, hash);
        else
            condition_wait(task, &outbox->collectable, clock_ms() + PAUSE_MS);
    }
}
