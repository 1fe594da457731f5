#include "fs/volume/collector.h"

#include "core/base/file.h"
#include "core/files/hashing.h"
#include "fs/store/conflicts.h"
#include "fs/volume/outbox.h"
#include "fs/volume/reach.h"

#include <sys/stat.h>

enum { PAUSE_MS = 2000, BACKUPS = 16 };

/*
 * The hashes of the last versions that an editor renamed away before it saved. They were reported
 * under their old names, so removing such a backup is no second conflict.
 */
struct backups {
    uint64_t hashes[BACKUPS];
    size_t count;
};

static bool is_reported_backup(struct task *task, struct backups *backups,
                               enum file_operation_kind kind, int fd)
{
    struct stat status;
    uint64_t hash = 0;
    if (kind == FILE_PUT || fstat(fd, &status) < 0 ||
        hashing_file(task, fd, (uint64_t)status.st_size, &hash) < 0)
        return false;
    if (kind == FILE_COMPARE) {
        backups->hashes[backups->count++ % BACKUPS] = hash;
        return false;
    }
    for (size_t i = 0; i < BACKUPS; i++) {
        if (backups->hashes[i] == hash) {
            backups->hashes[i] = 0;
            return true;
        }
    }
    return false;
}

static int record(struct volume *volume, const struct change *change, uint64_t body,
                  struct error *error)
{
    const struct file_operation *operation = &change->record.operation;
    const struct journal *journal = outbox_journal(volume);
    const char *path = operation->kind == FILE_COMPARE ? operation->other : operation->path;
    const struct files_kept_id id = {journal_id(journal), operation->number};
    struct conflict conflict =
        conflicts_describe(conflicts_owner(volume->sandbox), CONFLICT_DISPLACED, path, id);
    char *file = journal_body_path(journal, body);
    const int result = conflicts_record(&conflict, file, error);
    if (result == 0)
        client_notice(sandbox_client(volume->sandbox), "%s: conflict %s on %s",
                      sandbox_title(volume->sandbox), conflict.id, path);
    free(file);
    conflict_free(&conflict);
    return result;
}

static int collect(struct task *task, struct volume *volume, const struct change *change,
                   struct backups *backups, struct error *error)
{
    const struct journal *journal = outbox_journal(volume);
    const struct files_kept_id id = {journal_id(journal), change->record.operation.number};
    const struct access access = reach_access(volume, ACCESS_WAKES);
    uint64_t body = 0;
    int fd = -1;
    int result = journal_create_body(journal, &body, &fd);
    if (result < 0)
        return error_set(error, result, "cannot store a conflict on this computer");
    result = files_kept_read(task, volume->files, &access, id, fd, error);
    if (result == 0 && !is_reported_backup(task, backups, change->record.operation.kind, fd))
        result = record(volume, change, body, error);
    file_close(&fd);
    journal_remove_body(journal, body);
    return result;
}

void collector_run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct outbox *outbox = volume->outbox;
    struct backups backups = {0};
    while (!task_is_cancelled(task)) {
        struct change *change = LIST_ITEM(outbox->collecting.first, struct change, link);
        if (!change) {
            condition_wait(task, &outbox->collectable, CLOCK_NEVER);
            continue;
        }
        struct error error = {0};
        const int result = collect(task, volume, change, &backups, &error);
        const bool hopeless = result == -ENOENT || result == -EFBIG || result == FILES_GONE;
        if (result < 0 && result != -ECANCELED && (hopeless || !sandbox_is_trouble(result))) {
            error_format_prefix(&error, result, "%s had a conflict, whose copy was not fetched",
                                change->record.operation.path);
            volume_note_problem(volume, &error);
        } else {
            reach_learn(volume, result, &error);
        }
        if (result == 0 || hopeless) {
            outbox_remove(volume, change);
            condition_signal(&outbox->work);
        } else {
            condition_wait(task, &outbox->collectable, clock_ms() + PAUSE_MS);
        }
    }
}
