#include "fs/driver/auditor.h"

#include "core/base/file.h"
#include "fs/driver/collector.h"
#include "fs/driver/content.h"
#include "fs/driver/freshness.h"
#include "fs/driver/lister.h"
#include "fs/driver/outbox.h"
#include "fs/driver/reader.h"
#include "fs/model/audit.h"
#include "fs/model/reading.h"
#include "fs/model/view.h"

enum {
    LOOK_MS = 100,
    FETCH_MS = 30000,
    OFFLINE_MS = 5000,
    BYTES_PER_MS = 200, /* so that a busy log is not fetched all the time */
    PAUSE_MS = 20,
    DIRECTORIES_LOOKED_AT = 16,
    PATHS_LOOKED_AT = 100000,
};

/* The file at `path` once all of it is here; NULL if there is nothing to look at. */
static struct dentry *await_file(struct task *task, struct volume *volume, const char *path)
{
    struct demand demand = volume_demand(volume, 0, DEMAND_QUIET);
    for (;;) {
        struct dentry *name = tree_lookup(&volume->model.tree, path);
        if (!name || name->node->type != FILE_REGULAR || name->node->size > FILE_DIGEST_SIZE_MAX ||
            tree_revision(name->node) || (name->node->file && name->node->file->writes.first))
            return NULL;
        const int result = reader_need_whole(name->node, &demand);
        if (result == 0)
            return name;
        if (result < 0 && volume->connectivity != CONNECTIVITY_AWAKE &&
            volume->connectivity != CONNECTIVITY_GONE)
            audit_queue(&volume->model, path);
        if (result < 0 || clock_ms() - demand.started > FETCH_MS ||
            condition_wait(task, &volume->progress, clock_ms() + LOOK_MS) == -ECANCELED)
            return NULL;
    }
}

/* For a save over a version that was never on this computer, and that the sandbox has kept. */
static void audit_with_displaced(struct task *task, struct volume *volume, const char *path,
                                 struct files_kept_id id, const struct buf *bytes)
{
    struct model *model = &volume->model;
    const uint32_t serial = history_latest(history_find(model, path))->serial;
    struct buf displaced = {0};
    uint64_t body = 0;
    int fd = -1;
    if (collector_fetch(task, volume, ACCESS_QUIET, id, &body, &fd, NULL) == 0 &&
        outbox_read_body(model, body, &displaced)) {
        struct history *history = history_find(model, path);
        if (history && history_latest(history)->serial == serial)
            audit_theirs(model, history, bytes, &displaced);
    }
    file_close(&fd);
    buf_free(&displaced);
    outbox_remove_body(model, body);
}

/* Returns the size of what it looked at. */
static uint64_t audit(struct task *task, struct volume *volume, const char *path)
{
    struct model *model = &volume->model;
    const struct dentry *name = await_file(task, volume, path);
    if (!name)
        return 0;
    struct node *node = name->node;
    const uint64_t size = node->size;
    struct buf bytes = {0};
    reading_look(name);
    const struct history *history = history_find(model, path);
    const struct version *save = audit_lacks(model, history);
    const struct files_kept_id id = {save ? save->journal : 0, save ? save->number : 0};
    const bool lacks = save && version_is_theirs(history_latest(history)) && node->file->is_text &&
                       content_read_all(node, &bytes);
    if (!node->file->opens)
        content_close(node);
    history_commit(model);
    if (lacks)
        audit_with_displaced(task, volume, path, id, &bytes);
    buf_free(&bytes);
    return size;
}

static bool can_audit(const struct volume *volume)
{
    return volume->connectivity == CONNECTIVITY_AWAKE && !volume_is_asleep(volume);
}

void auditor_run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    while (!task_is_cancelled(task)) {
        char *path = can_audit(volume) ? audit_take_queued(&volume->model) : NULL;
        if (!path) {
            const bool waits = audit_any_queued(&volume->model);
            condition_wait(task, &volume->auditing, waits ? clock_ms() + OFFLINE_MS : CLOCK_NEVER);
            continue;
        }
        volume->is_auditing = true;
        const uint64_t size = audit(task, volume, path);
        volume->is_auditing = false;
        free(path);
        volume_advance(volume);
        const int64_t next = clock_ms() + PAUSE_MS + (int64_t)(size / BYTES_PER_MS);
        while (!volume->audits_awaited && condition_wait(task, &volume->auditing, next) == 0)
            continue;
    }
}

void auditor_look(struct task *task, struct volume *volume)
{
    struct model *model = &volume->model;
    if (volume->is_hidden || !history_any_saved(model) || volume_is_asleep(volume) ||
        volume->connectivity >= CONNECTIVITY_OFFLINE)
        return;
    struct lister *lister = lister_new(volume, ACCESS_QUIET);
    const struct history *history = NULL;
    for (size_t i = 0; i < PATHS_LOOKED_AT && lister->count < DIRECTORIES_LOOKED_AT &&
                       (history = history_older(model, history));
         i++) {
        const char *rest = NULL;
        struct node *node =
            audit_is_due(model, history) ? tree_descend(&model->tree, history->path, &rest) : NULL;
        if (!node || (!*rest && view_is_held(node->names)))
            continue;
        node = *rest && node->directory ? node : tree_parent(node);
        bool is_needless = freshness_is_watched(node) || !remote_can_list(node);
        for (size_t j = 0; j < lister->count; j++)
            is_needless |= lister->nodes[j] == node;
        if (!is_needless)
            lister_require(lister, node);
    }
    if (lister->count > 0)
        lister_run(task, lister);
    else
        free(lister);
}

bool auditor_is_busy(const struct volume *volume)
{
    return can_audit(volume) && (volume->is_auditing || audit_any_queued(&volume->model));
}
