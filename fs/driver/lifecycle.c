#include "fs/driver/lifecycle.h"

#include "client/sandbox/trust.h"
#include "core/base/random.h"
#include "fs/driver/auditor.h"
#include "fs/driver/collector.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/effects.h"
#include "fs/driver/freshness.h"
#include "fs/driver/list_ahead.h"
#include "fs/driver/outbox.h"
#include "fs/driver/persist.h"
#include "fs/driver/pinner.h"
#include "fs/driver/prefetch.h"
#include "fs/driver/relister.h"
#include "fs/driver/sender.h"
#include "fs/driver/snapshot.h"
#include "fs/driver/writer.h"
#include "fs/model/history.h"
#include "fs/model/reading.h"
#include "fs/model/restore.h"
#include "fs/model/settle.h"
#include "fs/model/view.h"
#include "fs/model/watch.h"
#include "fs/store/journal_folders.h"
#include "fs/store/salvage.h"

struct volume *volume_new(const struct volume_host *host, struct sandbox *sandbox, uint32_t slot)
{
    struct volume *volume = MEM_NEW(struct volume);
    model_init(&volume->model, &effects_host, slot, random_u64() | 1);
    volume->model.tree.root->mtime = volume->model.tree.root->ctime = model_now(&volume->model);
    volume->model.merges = sandbox_settings(sandbox)->merge;
    volume->model.moves_anything = volume->trusted = trust_holds(sandbox);
    volume->host = host;
    volume->sandbox = sandbox;
    volume->pinner = MEM_NEW(struct pinner);
    return volume;
}

static void stop(struct task *task, struct volume *volume)
{
    task_group_close(task, volume->tasks);
    volume->tasks = NULL;
    struct files *files = volume->files;
    volume->files = NULL;
    files_close(task, files);
    persist_finish(task, volume);
    list_ahead_free(volume->list_ahead);
    prefetch_close(volume);
}

static void close_stores(struct volume *volume)
{
    journal_close(volume->journal);
    cache_close_folder(volume->cache,
                       volume->connectivity != CONNECTIVITY_GONE || volume->is_hidden);
    if (volume->relister)
        relister_free(volume->relister);
    free(volume->outbox);
    volume->journal = NULL;
    volume->cache = NULL;
    volume->relister = NULL;
    volume->outbox = NULL;
}

void volume_retire(struct task *task, struct volume *volume)
{
    if (!volume_is_active(volume) ||
        (volume->connectivity != CONNECTIVITY_GONE && !volume->is_hidden) || volume->handles ||
        volume->writers.first || pending_count(&volume->model) ||
        (volume->is_hidden && volume->local_problem.code))
        return;
    volume->state = FILES_STATE_GONE;
    stop(task, volume);
    struct tree *tree = &volume->model.tree;
    for (struct dentry *name = NULL; (name = tree_walk(tree->root, name, true));)
        if (name->node)
            reading_outdate(name->node, false);
    tree_clear(tree);
    close_stores(volume);
}

void volume_free(struct task *task, struct volume *volume)
{
    if (volume_is_active(volume))
        stop(task, volume);
    const struct pending *pending = volume->model.pending;
    LIST_EACH (change, &pending->changes, struct change, link)
        outbox_free_aid(volume, change);
    LIST_EACH (change, &pending->collecting, struct change, link)
        outbox_free_aid(volume, change);
    model_free(&volume->model);
    close_stores(volume);
    strings_free(&volume->pinner->paths);
    free(volume->pinner);
    free(volume->merged_path);
    free(volume->guarded_path);
    free(volume);
}

static void on_gap(void *context)
{
    struct volume *volume = context;
    if (!volume->tasks)
        return;
    freshness_expire(volume);
    remote_take_gap(&volume->model);
}

static void on_state(void *context, enum files_state state)
{
    struct volume *volume = context;
    const enum files_state before = volume->state;
    volume->state = state;
    if (!volume->tasks || state == before)
        return;
    if (state == FILES_STATE_LIVE || state == FILES_STATE_POLLED)
        connectivity_set(volume, CONNECTIVITY_AWAKE);
    else if (state == FILES_STATE_ASLEEP)
        connectivity_set(volume, CONNECTIVITY_ASLEEP);
    else if (state == FILES_STATE_OFFLINE || state == FILES_STATE_GONE)
        connectivity_set(volume, connectivity_after_failure(volume));
    /* Even where no change was lost, those that waited for the link may not be here yet. */
    if (state == FILES_STATE_LIVE && before != FILES_STATE_UNKNOWN)
        on_gap(volume);
    else if (state == FILES_STATE_LIVE)
        watch_lose(volume->model.tree.root);
    if (state == FILES_STATE_POLLED && before != FILES_STATE_UNKNOWN)
        volume_stale_all(volume);
}

static void on_changed(void *context, const struct files_change *changes, size_t count)
{
    struct volume *volume = context;
    if (!volume->tasks)
        return;
    for (const struct files_change *change = changes; change < changes + count; change++) {
        remote_take_change(&volume->model, change);
        const struct dentry *name =
            change->body ? tree_lookup(&volume->model.tree, change->path) : NULL;
        if (name && !view_is_held(name) && name->node->type == FILE_REGULAR &&
            name->node->stamp == change->entry.stamp && name->node->size == change->entry.size)
            content_offer(name->node, change->body);
    }
    history_commit(&volume->model);
    remote_tidy(&volume->model);
    volume_advance(volume);
}

static void take_history(void *model, const char *path, struct unpack packed)
{
    history_restore(model, path, packed);
}

static void take_record(void *model, struct record *record)
{
    restore_change(model, record);
}

/* A small body is checked before anything reads it. A large one is when it is sent. */
static void check_bodies(struct volume *volume)
{
    LIST_EACH (change, &volume->model.pending->changes, struct change, link) {
        const struct record *record = &change->record;
        uint64_t *hashes = NULL;
        if (record_has_data(record) && record->body &&
            record->operation.size <= FILE_DIGEST_SIZE_MAX &&
            outbox_check_body(volume, record, &hashes) == -EBADMSG)
            settle_damaged(&volume->model, change);
        free(hashes);
    }
}

static int open_stores(struct volume *volume, struct error *error)
{
    struct sandbox *sandbox = volume->sandbox;
    char *folder = NULL;
    int result = cache_open_folder(volume->host->cache, provider_name(sandbox_provider(sandbox)),
                                   sandbox_id(sandbox), &volume->cache, error);
    if (result == 0)
        result = journal_folders_make(sandbox, &folder, error);
    if (result == 0)
        result = journal_open(folder, &volume->journal, error);
    if (result == 0)
        result = salvage_strays(conflicts_owner(sandbox), volume->journal, error);
    free(folder);
    return result;
}

static void load(struct volume *volume)
{
    struct error error = {0};
    journal_read_histories(volume->journal, take_history, &volume->model);
    snapshot_load(volume);
    if (journal_read(volume->journal, take_record, &volume->model, &error) < 0 ||
        journal_take_damage(volume->journal, &error))
        volume_note_problem(volume, &error);
    check_bodies(volume);
}

int volume_activate(struct volume *volume, struct error *error)
{
    if (volume_is_active(volume))
        return 0;
    const int result = open_stores(volume, error);
    if (result < 0) {
        close_stores(volume);
        volume_note_problem(volume, error);
        return result;
    }
    volume->local_problem.code = 0;
    volume->tasks = task_group_new(client_loop(sandbox_client(volume->sandbox)));
    volume->outbox = MEM_NEW(struct outbox);
    volume->outbox->advanced_ms = clock_ms();
    volume->list_ahead = list_ahead_new();
    volume->relister = relister_new();
    prefetch_open(volume);
    const struct files_observer observer = {on_changed, on_gap, on_state, volume};
    volume->files =
        files_open(volume->sandbox, volume->host->use_guest, volume->is_hidden ? NULL : &observer);
    load(volume);
    sender_start(volume);
    persist_start(volume);
    task_group_spawn(volume->tasks, collector_run, volume);
    task_group_spawn(volume->tasks, auditor_run, volume);
    task_group_spawn(volume->tasks, writer_run, volume);
    return 0;
}

bool volume_has_returned(const struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    return volume->connectivity == CONNECTIVITY_GONE && volume->reported_dead &&
           !sandbox_state_is_final(state) && state != SANDBOX_UNKNOWN;
}

void volume_follow(struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    volume->reported_dead |= sandbox_state_is_final(state);
    if (connectivity_after_failure(volume) == CONNECTIVITY_GONE)
        connectivity_set(volume, CONNECTIVITY_GONE);
    else if (!volume->traits.guest && sandbox_state_is_asleep(state))
        connectivity_set(volume, CONNECTIVITY_ASLEEP);
    else if (!volume->traits.guest && state == SANDBOX_RUNNING &&
             volume->connectivity == CONNECTIVITY_ASLEEP)
        connectivity_set(volume, CONNECTIVITY_UNKNOWN);
    const bool trusted = trust_holds(volume->sandbox);
    if (trusted != volume->trusted) {
        volume->model.moves_anything = volume->trusted = trusted;
        volume_stale_all(volume);
    }
    struct error error = {0};
    if (pinner_load(volume) && volume_activate(volume, &error) == 0 && volume->tasks)
        pinner_start(volume);
}

static void catch_up(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = connectivity_access(volume, ACCESS_QUIET);
    if (volume_is_live(volume) && !volume_is_asleep(volume))
        files_apply(task, volume->files, &access, &(struct files_batch){0}, NULL);
    auditor_look(task, volume);
    volume->catching_up--;
    volume_advance(volume);
}

void volume_catch_up(struct volume *volume)
{
    freshness_expire(volume);
    volume->catching_up++;
    task_group_spawn(volume->tasks, catch_up, volume);
}

bool volume_is_catching_up(const struct volume *volume)
{
    if (!volume_is_active(volume) || volume->connectivity >= CONNECTIVITY_OFFLINE)
        return false;
    return volume->catching_up > 0 || auditor_is_busy(volume) ||
           (volume_is_live(volume) && relister_is_running(volume));
}
