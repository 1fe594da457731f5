#include "fs/control/status.h"

#include "client/link/link.h"
#include "client/sandbox/directory.h"
#include "fs/content/cache.h"
#include "fs/driver/outbox.h"
#include "fs/driver/pinner.h"

enum { STATE_MS = 1000 };

static const char *link_name(const struct volume *volume)
{
    if (volume->connectivity == CONNECTIVITY_GONE)
        return "gone";
    if (!volume_is_active(volume))
        return link_state(link_of(volume->sandbox)) == LINK_UP ? "up" : "unused";
    if (volume->connectivity == CONNECTIVITY_OFFLINE)
        return "offline";
    if (volume_is_asleep(volume))
        return "asleep";
    if (volume->state == FILES_STATE_POLLED)
        return "endpoints";
    return volume_is_live(volume) ? "up" : "connecting";
}

static const char *problem_of(const struct volume *volume)
{
    const char *parked = outbox_problem(volume);
    if (parked)
        return parked;
    if (volume->local_problem.code)
        return volume->local_problem.text;
    if (volume->trouble.code)
        return volume->trouble.text;
    if (volume->pinner->trouble.code)
        return volume->pinner->trouble.text;
    return volume_is_active(volume) && cache_is_full(volume->host->cache)
               ? "the cache's disk is full, so files are fetched each time they are opened; free "
                 "some space on this computer"
               : NULL;
}

static void describe_volume(const char *point, const struct volume *volume, cJSON *entry)
{
    const struct sandbox *sandbox = volume->sandbox;
    const struct error *unlisted = provider_problem(sandbox_provider(sandbox));
    const char *problem = problem_of(volume);
    json_add_text(entry, "mount", point);
    json_add_text(entry, "sandbox", sandbox_title(sandbox));
    json_add_text(entry, "state", sandbox_state_name(sandbox_state(sandbox)));
    json_add_text(entry, "link", link_name(volume));
    cJSON_AddNumberToObject(entry, "pending", (double)pending_count(&volume->model));
    cJSON_AddNumberToObject(entry, "merges", (double)volume->merges);
    json_add_text(entry, "merged", volume->merged_path);
    cJSON_AddBoolToObject(entry, "trusted", volume->trusted);
    json_add_text(entry, "guarded", volume->trusted ? NULL : volume->guarded_path);
    json_add_text(entry, "woken_by", sandbox_woken_by(sandbox));
    cJSON *pinned = cJSON_AddArrayToObject(entry, "pinned");
    for (size_t i = 0; i < volume->pinner->paths.count; i++) {
        const char *path = volume->pinner->paths.items[i];
        cJSON_AddItemToArray(pinned, cJSON_CreateString(*path ? path : "."));
    }
    json_add_text(entry, "error", problem || !unlisted ? problem : unlisted->text);
}

void status_describe(struct task *task, struct kernel *kernel, struct top *top, const char *point,
                     bool afresh, cJSON *reply)
{
    const int64_t deadline = clock_ms() + STATE_MS;
    if (afresh)
        directory_refresh(top->client, STATE_MS / 2);
    while (afresh && top_is_listing(top) &&
           condition_wait(task, client_changed(top->client), deadline) == 0)
        continue;
    top_follow(top);
    kernel_drain(kernel);
    json_add_text(reply, "mount", point);
    json_add_text(reply, "only", top->only ? sandbox_id(top->only->sandbox) : NULL);
    cJSON_AddBoolToObject(reply, "guest", top->host->use_guest);
    cJSON_AddBoolToObject(reply, "read_only", top->host->read_only);
    for (size_t i = 0; i < top->count; i++) {
        const struct volume *volume = top->volumes[i];
        if (top_shows(volume) || (top->only && !volume->is_hidden) || pending_count(&volume->model))
            describe_volume(point, volume, json_append_object(reply, "sandboxes"));
    }
}
