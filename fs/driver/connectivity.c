#include "fs/driver/connectivity.h"

#include "client/sandbox/gate.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "fs/driver/freshness.h"
#include "fs/driver/outbox.h"

#include <stdio.h>

enum {
    OFFLINE_GRACE_MS = 1500,
    FIRST_PROBE_MS = 250,
    LONGEST_PROBE_MS = 4000,
    NOTE_USE_EVERY_MS = 1000,
};

static void ignore_listing(void *context, const struct files_listing *listing)
{
    (void)context, (void)listing;
}

/* Requests fail fast in an outage, so they cannot be what finds that it is over. */
static void probe_until_reached(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = connectivity_access(volume, ACCESS_QUIET);
    const struct files_list_request request = {
        .directories = &(struct files_directory){"", volume->model.tree.root->directory->digest},
        .count = 1,
        .required = 1,
        .listed = ignore_listing,
    };
    for (int64_t pause = FIRST_PROBE_MS;
         task_sleep(task, pause) == 0 && volume->connectivity == CONNECTIVITY_OFFLINE;
         pause = SMALLER(pause * 2, (int64_t)LONGEST_PROBE_MS)) {
        struct error error = {0};
        connectivity_note_result(volume, files_list(task, volume->files, &access, &request, &error),
                                 &error);
    }
    volume->probing = false;
}

void connectivity_set(struct volume *volume, enum connectivity connectivity)
{
    const enum connectivity before = volume->connectivity;
    if (before == CONNECTIVITY_GONE || before == connectivity)
        return;
    volume->connectivity = connectivity;
    if (connectivity == CONNECTIVITY_AWAKE)
        volume->trouble.code = 0;
    if ((before == CONNECTIVITY_ASLEEP || before == CONNECTIVITY_OFFLINE) &&
        connectivity != CONNECTIVITY_OFFLINE && volume_is_active(volume))
        freshness_expire(volume);
    if (connectivity == CONNECTIVITY_OFFLINE && !volume->probing) {
        volume->probing = true;
        task_group_spawn(volume->tasks, probe_until_reached, volume);
    }
    if (connectivity == CONNECTIVITY_GONE) {
        volume_stale_all(volume);
        volume->host->gone(volume);
    }
    if (connectivity == CONNECTIVITY_GONE || before == CONNECTIVITY_OFFLINE)
        outbox_hurry(volume);
    condition_signal(&volume->auditing);
    volume_advance(volume);
}

enum connectivity connectivity_after_failure(const struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    return state == SANDBOX_GONE || state == SANDBOX_DELETING ? CONNECTIVITY_GONE
                                                              : CONNECTIVITY_OFFLINE;
}

void connectivity_set_wake_reason(struct volume *volume, const struct demand *demand)
{
    if (demand->kind != DEMAND_WAKES || (volume_is_live(volume) && !volume_is_asleep(volume)))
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

struct access connectivity_access(const struct volume *volume, enum access_intent intent)
{
    return (struct access){intent, volume->reason[0] ? volume->reason : "the mount"};
}

int connectivity_connect(struct task *task, struct volume *volume, const struct access *access,
                         struct error *error)
{
    struct files_traits traits;
    const int result = files_connect(task, volume->files, access, &traits, error);
    if (result == 0)
        volume->traits = traits;
    return result;
}

int connectivity_note_result(struct volume *volume, int result, const struct error *error)
{
    volume_advance(volume);
    if (result == 0) {
        connectivity_set(volume, CONNECTIVITY_AWAKE);
        return 0;
    }
    if (result == FILES_ASLEEP) {
        connectivity_set(volume, CONNECTIVITY_ASLEEP);
        return 0;
    }
    if (result == FILES_NO_BUDGET || result == -ECANCELED)
        return EIO;
    if (!volume->trouble.code || !text_equals(volume->trouble.text, error->text))
        client_notice(sandbox_client(volume->sandbox), "%s", error->text);
    volume->trouble = *error;
    volume->trouble.code = result;
    volume->troubled = volume_tick(volume);
    connectivity_set(volume, connectivity_after_failure(volume));
    if (result == SANDBOX_NO_ENTRY || result == SANDBOX_BAD_EGRESS)
        return EACCES;
    return volume->connectivity == CONNECTIVITY_GONE ? ENOENT : EIO;
}

int connectivity_wait(const struct volume *volume, const struct demand *demand)
{
    if (volume->connectivity == CONNECTIVITY_GONE)
        return -ENOENT;
    const bool hopeless = volume->connectivity == CONNECTIVITY_OFFLINE &&
                          clock_ms() - demand->started > OFFLINE_GRACE_MS;
    return hopeless || demand->kind == DEMAND_PASSIVE ? -EIO : DEMAND_WAIT;
}

int connectivity_wait_for_outbox(const struct volume *volume, const struct demand *demand)
{
    if (volume->outbox->stuck)
        return -ENOSPC;
    return volume->connectivity == CONNECTIVITY_GONE ? -EIO : connectivity_wait(volume, demand);
}

static void wake(struct task *task, void *argument)
{
    struct volume *volume = argument;
    const struct access access = connectivity_access(volume, ACCESS_WAKES);
    struct error error = {0};
    int result = 0;
    /* The link may not have noticed yet that the sandbox is asleep. */
    if (provider_can(sandbox_provider(volume->sandbox), PROVIDER_SUSPEND))
        result = gate_pass(task, volume->sandbox, &access, &error);
    if (result == 0)
        result = connectivity_connect(task, volume, &access, &error);
    if (result == 0)
        freshness_expire(volume);
    volume->waking = false;
    volume->woke = volume_tick(volume);
    connectivity_note_result(volume, result, &error);
}

int connectivity_need_awake(struct volume *volume, const struct demand *demand)
{
    if (volume->connectivity == CONNECTIVITY_GONE)
        return 0;
    if (demand->started - volume->used_ms > NOTE_USE_EVERY_MS) {
        volume->used_ms = demand->started;
        files_note_use(volume->files);
    }
    if (!volume_is_asleep(volume) || !sandbox_settings(volume->sandbox)->wake_on_access ||
        volume->woke > demand->since)
        return 0;
    if (!volume->waking) {
        volume->waking = true;
        connectivity_set_wake_reason(volume, demand);
        task_group_spawn(volume->tasks, wake, volume);
    }
    return volume->connectivity == CONNECTIVITY_OFFLINE ? 0 : DEMAND_WAIT;
}
