#include "fs/volume/volume.h"

#include "client/sandbox/trust.h"
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "fs/store/cache.h"
#include "fs/volume/content.h"
#include "fs/volume/listing.h"
#include "fs/volume/merge.h"
#include "fs/volume/outbox.h"
#include "fs/volume/prefetch.h"
#include "fs/volume/publish.h"
#include "fs/volume/reach.h"
#include "fs/volume/recheck.h"
#include "fs/volume/revision.h"
#include "fs/volume/scan.h"
#include "fs/volume/snapshot.h"
#include "fs/volume/survey.h"

enum { SHORT_BUDGET_PERCENT = 25 };

struct volume *volume_of(const struct node *node)
{
    return CONTAINER_OF(node->tree, struct volume, tree);
}

struct volume *volume_new(const struct volume_host *host, struct sandbox *sandbox, uint32_t slot)
{
    struct volume *volume = MEM_NEW(struct volume);
    tree_init(&volume->tree, slot, content_free_file);
    volume->tree.root->mtime = volume->tree.root->ctime = clock_wall_ms() * 1000000;
    volume->host = host;
    volume->sandbox = sandbox;
    volume->slot = slot;
    volume->trusted = trust_holds(sandbox);
    volume->cache_folder = -1;
    volume->era = 1;
    volume->departed = map_new();
    return volume;
}

static void stop(struct task *task, struct volume *volume)
{
    task_group_close(task, volume->tasks);
    volume->tasks = NULL;
    struct files *files = volume->files;
    volume->files = NULL;
    files_close(task, files);
    scan_free(volume->scan);
    recheck_free(volume->recheck);
    prefetch_close(volume);
}

void volume_retire(struct task *task, struct volume *volume)
{
    if (!volume_is_active(volume) || volume->reach != REACH_GONE || volume->handles ||
        volume->revisions.first || outbox_pending(volume))
        return;
    volume->state = FILES_STATE_GONE;
    stop(task, volume);
    for (struct dentry *name = NULL; (name = tree_walk(volume->tree.root, name, true));)
        if (name->node)
            content_drop(name->node);
    tree_clear(&volume->tree);
    outbox_close(volume);
    file_close(&volume->cache_folder);
    map_free(volume->departed, free);
    volume->departed = map_new();
}

void volume_free(struct task *task, struct volume *volume)
{
    if (volume_is_active(volume)) {
        stop(task, volume);
        snapshot_save(volume);
    }
    tree_free(&volume->tree);
    outbox_close(volume);
    file_close(&volume->cache_folder);
    map_free(volume->departed, free);
    free(volume->vacated_path);
    free(volume);
}

bool volume_is_active(const struct volume *volume)
{
    return volume->files;
}

bool volume_is_live(const struct volume *volume)
{
    return volume->state == FILES_STATE_LIVE;
}

bool volume_is_asleep(const struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    return volume->reach == REACH_ASLEEP || state == SANDBOX_SUSPENDED ||
           state == SANDBOX_SUSPENDING;
}

bool volume_is_short_of_budget(const struct volume *volume)
{
    return !volume->traits.guest &&
           provider_spare_percent(sandbox_provider(volume->sandbox)) < SHORT_BUDGET_PERCENT;
}

void volume_advance(struct volume *volume)
{
    condition_signal(&volume->progress);
}

void volume_stale(struct node *node)
{
    const struct volume_host *host = volume_of(node)->host;
    host->stale(host->context, node);
}

void volume_stale_all(struct volume *volume)
{
    struct node *root = volume->tree.root;
    volume_stale(root);
    for (struct dentry *name = NULL; (name = tree_walk(root, name, true));)
        if (name->node)
            volume_stale(name->node);
}

static void on_gap(void *context)
{
    struct volume *volume = context;
    volume->era++;
    if (!volume->tasks)
        return;
    listing_expire(volume);
    recheck_below(volume->tree.root);
}

static void on_state(void *context, enum files_state state)
{
    struct volume *volume = context;
    const enum files_state before = volume->state;
    volume->state = state;
    if (!volume->tasks || state == before)
        return;
    if (state == FILES_STATE_LIVE || state == FILES_STATE_POLLED)
        reach_set(volume, REACH_AWAKE);
    else if (state == FILES_STATE_ASLEEP)
        reach_set(volume, REACH_ASLEEP);
    else if (state == FILES_STATE_OFFLINE)
        reach_set(volume, REACH_OFFLINE);
    else if (state == FILES_STATE_GONE)
        reach_set(volume, REACH_GONE);

    /* Even where no change was lost, those that waited for the link may not be here yet. */
    if (state == FILES_STATE_LIVE && before != FILES_STATE_UNKNOWN)
        on_gap(volume);
    else if (state == FILES_STATE_LIVE)
        recheck_below(volume->tree.root);
    if (state == FILES_STATE_POLLED && before != FILES_STATE_UNKNOWN)
        volume_stale_all(volume);
}

static void on_changed(void *context, const struct files_change *changes, size_t count)
{
    struct volume *volume = context;
    if (!volume->tasks)
        return;
    for (size_t i = 0; i < count; i++)
        merge_change(volume, &changes[i]);
    survey_tidy(volume);
    volume_advance(volume);
}

int volume_activate(struct volume *volume, struct error *error)
{
    if (volume_is_active(volume))
        return 0;
    struct sandbox *sandbox = volume->sandbox;
    int result = cache_open_folder(provider_name(sandbox_provider(sandbox)), sandbox_id(sandbox),
                                   &volume->cache_folder, error);
    if (result == 0)
        result = outbox_open(volume, error);
    if (result < 0) {
        file_close(&volume->cache_folder);
        volume_note_problem(volume, error);
        return result;
    }
    volume->local_problem.code = 0;
    volume->tasks = task_group_new(client_loop(sandbox_client(sandbox)));
    volume->scan = scan_new();
    volume->recheck = recheck_new();
    prefetch_open(volume);
    const struct files_observer observer = {on_changed, on_gap, on_state, volume};
    volume->files = files_open(sandbox, volume->host->use_guest, &observer);
    snapshot_load(volume);
    outbox_start(volume);
    publish_start(volume);
    return 0;
}

static bool is_dead(enum sandbox_state state)
{
    return state == SANDBOX_GONE || state == SANDBOX_DELETING || state == SANDBOX_FAILED;
}

bool volume_has_returned(const struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    return volume->reach == REACH_GONE && volume->reported_dead && !is_dead(state) &&
           state != SANDBOX_UNKNOWN;
}

void volume_follow(struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    volume->reported_dead |= is_dead(state);
    if (state == SANDBOX_GONE || state == SANDBOX_DELETING)
        reach_set(volume, REACH_GONE);
    else if (!volume->traits.guest && (state == SANDBOX_SUSPENDED || state == SANDBOX_SUSPENDING))
        reach_set(volume, REACH_ASLEEP);
    else if (!volume->traits.guest && state == SANDBOX_RUNNING && volume->reach == REACH_ASLEEP)
        reach_set(volume, REACH_UNKNOWN);

    const bool trusted = trust_holds(volume->sandbox);
    if (trusted != volume->trusted) {
        volume->trusted = trusted;
        volume_stale_all(volume);
    }
}

static void await_pushed_changes(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = reach_access(volume, ACCESS_QUIET);
    files_apply(task, volume->files, &access, &(struct files_batch){0}, NULL);
    volume->catching_up--;
    volume_advance(volume);
}

void volume_catch_up(struct volume *volume)
{
    listing_expire(volume);
    if (volume_is_live(volume) && !volume_is_asleep(volume)) {
        volume->catching_up++;
        task_group_spawn(volume->tasks, await_pushed_changes, volume);
    }
}

bool volume_is_catching_up(const struct volume *volume)
{
    return volume_is_live(volume) && (volume->catching_up > 0 || recheck_is_running(volume));
}

void volume_note_problem(struct volume *volume, const struct error *error)
{
    if (!volume->local_problem.code || !text_equals(volume->local_problem.text, error->text))
        client_notice(sandbox_client(volume->sandbox), "%s", error->text);
    volume->local_problem = *error;
}

struct demand volume_demand(struct volume *volume, int32_t pid)
{
    return (struct demand){.since = tree_tick(&volume->tree), .started = clock_ms(), .pid = pid};
}

void volume_note_read(struct node *node)
{
    struct volume *volume = volume_of(node);
    if (node->size < REVISION_DELTA_FROM_SIZE)
        return;
    tree_hold(node);
    tree_release(volume->last_large);
    volume->last_large = node;
}

int volume_need_writable(struct volume *volume)
{
    if (volume->host->read_only)
        return -EROFS;
    if (volume->reach == REACH_GONE)
        return -ENOENT;
    return volume->traits.size_max && !volume->traits.writable ? -ENOTSUP : 0;
}
