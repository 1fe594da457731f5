#include "fs/volume/volume.h"

#include "client/gate.h"
#include "client/trust.h"
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "fs/store/cache.h"
#include "fs/volume/content.h"
#include "fs/volume/listing.h"
#include "fs/volume/merge.h"
#include "fs/volume/outbox.h"
#include "fs/volume/prefetch.h"
#include "fs/volume/revision.h"
#include "fs/volume/snapshot.h"

#include <stdio.h>

enum {
    OFFLINE_GRACE_MS = 1500,
    FIRST_PROBE_MS = 250,
    LONGEST_PROBE_MS = 4000,
    NOTE_USE_EVERY_MS = 1000,
};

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

void volume_free(struct task *task, struct volume *volume)
{
    if (volume_is_active(volume)) {
        task_group_close(task, volume->tasks);
        volume->tasks = NULL;
        files_close(task, volume->files);
        snapshot_save(volume);
    }
    listing_close(volume);
    prefetch_close(volume);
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

void volume_advance(struct volume *volume)
{
    condition_signal(&volume->progress);
}

void volume_stale(struct node *node)
{
    const struct volume_host *host = volume_of(node)->host;
    host->stale(host->context, node);
}

static void stale_all(struct volume *volume)
{
    struct node *root = volume->tree.root;
    volume_stale(root);
    for (struct dentry *name = NULL; (name = tree_walk(root, name, true));)
        if (name->node)
            volume_stale(name->node);
}

static void ignore_listing(void *context, const struct files_listing *listing)
{
    (void)context, (void)listing;
}

/* Requests fail fast in an outage, so they cannot be what finds that it is over. */
static void probe_until_reached(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = volume_access(volume, ACCESS_QUIET);
    const struct files_survey survey = {
        .directories = &(struct files_directory){"", volume->tree.root->directory->digest},
        .count = 1,
        .required = 1,
        .listed = ignore_listing,
    };
    for (int64_t pause = FIRST_PROBE_MS;
         task_sleep(task, pause) == 0 && volume->reach == REACH_OFFLINE;
         pause = SMALLER(pause * 2, (int64_t)LONGEST_PROBE_MS)) {
        struct error error = {0};
        volume_learn(volume, files_list(task, volume->files, &access, &survey, &error), &error);
    }
    volume->probing = false;
}

static void set_reach(struct volume *volume, enum volume_reach reach)
{
    const enum volume_reach before = volume->reach;
    if (before == REACH_GONE || before == reach)
        return;
    volume->reach = reach;
    if (reach == REACH_AWAKE)
        volume->trouble.code = 0;
    if ((before == REACH_ASLEEP || before == REACH_OFFLINE) && reach != REACH_OFFLINE &&
        volume_is_active(volume))
        listing_expire(volume);
    if (reach == REACH_OFFLINE && !volume->probing) {
        volume->probing = true;
        task_group_spawn(volume->tasks, probe_until_reached, volume);
    }
    if (reach == REACH_GONE)
        stale_all(volume);
    if (reach == REACH_GONE || before == REACH_OFFLINE)
        outbox_hurry(volume);
    volume_advance(volume);
}

static void on_gap(void *context)
{
    struct volume *volume = context;
    volume->era++;
    if (!volume->tasks)
        return;
    listing_expire(volume);
    listing_recheck_below(volume->tree.root);
}

static void on_state(void *context, enum files_state state)
{
    struct volume *volume = context;
    const enum files_state before = volume->state;
    volume->state = state;
    if (!volume->tasks || state == before)
        return;
    if (state == FILES_STATE_LIVE || state == FILES_STATE_POLLED)
        set_reach(volume, REACH_AWAKE);
    else if (state == FILES_STATE_ASLEEP)
        set_reach(volume, REACH_ASLEEP);
    else if (state == FILES_STATE_OFFLINE)
        set_reach(volume, REACH_OFFLINE);
    else if (state == FILES_STATE_GONE)
        set_reach(volume, REACH_GONE);

    /* Even where no change was lost, those that waited for the link may not be here yet. */
    if (state == FILES_STATE_LIVE && before != FILES_STATE_UNKNOWN)
        on_gap(volume);
    else if (state == FILES_STATE_LIVE)
        listing_recheck_below(volume->tree.root);
    if (state == FILES_STATE_POLLED && before != FILES_STATE_UNKNOWN)
        stale_all(volume);
}

static void on_changed(void *context, const struct files_change *changes, size_t count)
{
    struct volume *volume = context;
    if (!volume->tasks)
        return;
    for (size_t i = 0; i < count; i++)
        merge_change(volume, &changes[i]);
    listing_tidy(volume);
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
    listing_open(volume);
    prefetch_open(volume);
    const struct files_observer observer = {on_changed, on_gap, on_state, volume};
    volume->files = files_open(sandbox, volume->host->use_guest, &observer);
    snapshot_load(volume);
    outbox_start(volume);
    revision_start(volume);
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
        set_reach(volume, REACH_GONE);
    else if (!volume->traits.guest && (state == SANDBOX_SUSPENDED || state == SANDBOX_SUSPENDING))
        set_reach(volume, REACH_ASLEEP);
    else if (!volume->traits.guest && state == SANDBOX_RUNNING && volume->reach == REACH_ASLEEP)
        set_reach(volume, REACH_UNKNOWN);

    const bool trusted = trust_holds(volume->sandbox);
    if (trusted != volume->trusted) {
        volume->trusted = trusted;
        stale_all(volume);
    }
}

static void await_pushed_changes(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = volume_access(volume, ACCESS_QUIET);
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
    return volume_is_live(volume) && (volume->catching_up > 0 || listing_is_revalidating(volume));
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

void volume_blame(struct volume *volume, const struct demand *demand)
{
    if (volume_is_live(volume) && !volume_is_asleep(volume))
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", demand->pid);
    struct buf name = {0}, shown = {0};
    if (file_read(path, 32, &name, NULL) == 0 && name.length > 1)
        text_append_printable(&shown, buf_text(&name), name.length - 1);
    text_shorten(volume->reason, sizeof volume->reason, buf_text(&shown));
    buf_free(&name);
    buf_free(&shown);
}

struct access volume_access(const struct volume *volume, enum access_intent intent)
{
    return (struct access){intent, volume->reason[0] ? volume->reason : "the mount"};
}

int volume_contact(struct task *task, struct volume *volume, const struct access *access,
                   struct error *error)
{
    struct files_traits traits;
    const int result = files_connect(task, volume->files, access, &traits, error);
    if (result == 0)
        volume->traits = traits;
    return result;
}

int volume_learn(struct volume *volume, int result, const struct error *error)
{
    volume_advance(volume);
    if (result == 0) {
        set_reach(volume, REACH_AWAKE);
        return 0;
    }
    if (result == FILES_ASLEEP) {
        set_reach(volume, REACH_ASLEEP);
        return 0;
    }
    if (result == FILES_NO_BUDGET || result == -ECANCELED)
        return EIO;
    if (!volume->trouble.code || !text_equals(volume->trouble.text, error->text))
        client_notice(sandbox_client(volume->sandbox), "%s", error->text);
    volume->trouble = *error;
    volume->trouble.code = result;
    volume->troubled = tree_tick(&volume->tree);
    set_reach(volume, result == FILES_GONE ? REACH_GONE : REACH_OFFLINE);
    if (result == SANDBOX_NO_ENTRY || result == SANDBOX_BAD_EGRESS)
        return EACCES;
    return result == FILES_GONE ? ENOENT : EIO;
}

int volume_wait(const struct volume *volume, const struct demand *demand)
{
    if (volume->reach == REACH_GONE)
        return -ENOENT;
    const bool hopeless =
        volume->reach == REACH_OFFLINE && clock_ms() - demand->started > OFFLINE_GRACE_MS;
    return hopeless || demand->passive ? -EIO : DEMAND_WAIT;
}

int volume_wait_for_outbox(const struct volume *volume, const struct demand *demand)
{
    if (outbox_is_stuck(volume))
        return -ENOSPC;
    return volume->reach == REACH_GONE ? -EIO : volume_wait(volume, demand);
}

static void wake(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = volume_access(volume, ACCESS_WAKES);
    struct error error = {0};
    int result = 0;
    /* The link may not have noticed yet that the sandbox is asleep. */
    if (provider_can(sandbox_provider(volume->sandbox), PROVIDER_SUSPEND))
        result = gate_pass(task, volume->sandbox, &access, &error);
    if (result == 0)
        result = volume_contact(task, volume, &access, &error);
    if (result == 0)
        listing_expire(volume);
    volume->waking = false;
    volume->woke = tree_tick(&volume->tree);
    volume_learn(volume, result, &error);
}

int volume_need_awake(struct volume *volume, const struct demand *demand)
{
    if (demand->started - volume->used_ms > NOTE_USE_EVERY_MS) {
        volume->used_ms = demand->started;
        files_note_use(volume->files);
    }
    if (!volume_is_asleep(volume) || !sandbox_settings(volume->sandbox)->wake_on_access ||
        volume->woke > demand->since || volume->reach == REACH_GONE)
        return 0;
    if (!volume->waking) {
        volume->waking = true;
        volume_blame(volume, demand);
        task_group_spawn(volume->tasks, wake, volume);
    }
    return volume->reach == REACH_OFFLINE ? 0 : DEMAND_WAIT;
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
