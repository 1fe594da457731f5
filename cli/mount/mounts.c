#include "cli/mount/mounts.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/control/control.h"
#include "fs/mount_point.h"

enum { SEND_MS = 30000, LOOK_MS = 20 };

char *mounts_default_point(void)
{
    char *typed = path_join(places_home(), "easel");
    char *point = mount_point_resolve(typed);
    free(typed);
    return point;
}

int mounts_find(const char *typed, char **point, char **address, struct error *error)
{
    char *path = mount_point_resolve(typed);
    while (*path && !text_equals(path, "/")) {
        *address = control_address(path);
        if (control_is_running(*address)) {
            *point = path;
            return 0;
        }
        free(*address);
        char *parent = path_parent(path);
        free(path);
        path = parent;
    }
    free(path);
    *address = NULL;
    return error_set(error, ENOENT, "%s is not mounted; 'easel status' lists the mounts", typed);
}

static char *root_in(const cJSON *status, const struct sandbox *sandbox)
{
    const char *point = json_text(status, "mount");
    const char *only = json_text(status, "only");
    if (!point || (only && !text_equals(only, sandbox_id(sandbox))))
        return NULL;
    return path_join(point, only ? "" : sandbox_title(sandbox));
}

char *mounts_locate(struct task *task, const struct sandbox *sandbox)
{
    struct strings addresses = {0};
    char *root = NULL;
    control_find_all(&addresses);
    for (size_t i = 0; !root && i < addresses.count; i++) {
        cJSON *status = NULL;
        if (control_ask(task, addresses.items[i], control_request("status"),
                        clock_ms() + CONTROL_TIMEOUT_MS, &status, NULL) == 0)
            root = root_in(status, sandbox);
        cJSON_Delete(status);
    }
    strings_free(&addresses);
    return root;
}

int mounts_sync(struct task *task, const char *address, bool give_up, struct error *error)
{
    struct strings addresses = {0};
    if (address)
        strings_add(&addresses, address);
    else
        control_find_all(&addresses);
    struct progress *progress = progress_start(task_loop(task), "Sending changes");
    int first = 0;
    for (size_t i = 0; i < addresses.count; i++) {
        cJSON *request = control_request("sync");
        cJSON_AddBoolToObject(request, "give_up", give_up);
        const int result =
            control_ask(task, addresses.items[i], request, CLOCK_NEVER, NULL, first ? NULL : error);
        first = first ? first : result;
    }
    progress_stop(progress);
    strings_free(&addresses);
    return first;
}

void mounts_name_outdated_among(const cJSON *entries)
{
    const cJSON *entry = NULL;
    const char *named = NULL;
    cJSON_ArrayForEach (entry, entries) {
        const char *point = json_text(entry, "mount");
        if (!point || json_get(entry, "pinned") || text_equals(point, named))
            continue;
        output_notice("%s is mounted by an older easel, which cannot merge or pin, and whose saves "
                      "'easel undo' takes for the agent's; unmount it and mount it again",
                      point);
        named = point;
    }
}

void mounts_name_outdated(struct task *task)
{
    cJSON *entries = control_status(task, NULL);
    mounts_name_outdated_among(entries);
    cJSON_Delete(entries);
}

void mounts_name_conflict(const struct conflict *conflict)
{
    output_notice("conflict %s (%s) on %s:%s; see 'easel conflicts diff %s'", conflict->id,
                  conflicts_kind_name(conflict->kind), conflict->sandbox, conflict->path,
                  conflict->id);
}

static void excuse(struct task *task, const char *provider, const char *sandbox_id,
                   const char *const *paths, size_t count)
{
    cJSON *request = control_request("excuse");
    cJSON_AddStringToObject(request, "provider", provider);
    cJSON_AddStringToObject(request, "id", sandbox_id);
    cJSON_AddItemToObject(request, "paths", cJSON_CreateStringArray(paths, (int)count));
    control_tell_all(task, request);
}

void mounts_excuse(struct task *task, const char *provider, const char *sandbox_id,
                   const char *path)
{
    excuse(task, provider, sandbox_id, &path, 1);
}

void mounts_excuse_all(struct task *task, const struct sandbox *sandbox,
                       const struct strings *paths)
{
    enum { AT_ONCE = 500 };
    for (size_t at = 0; at < paths->count; at += AT_ONCE)
        excuse(task, provider_name(sandbox_provider(sandbox)), sandbox_id(sandbox),
               (const char *const *)paths->items + at, SMALLER(paths->count - at, (size_t)AT_ONCE));
}

size_t mounts_count_pending(struct task *task, const struct sandbox *sandbox)
{
    cJSON *entries = control_status(task, NULL);
    const cJSON *entry = NULL;
    size_t pending = 0;
    cJSON_ArrayForEach (entry, entries)
        if (!sandbox || text_equals(json_text(entry, "sandbox"), sandbox_title(sandbox)))
            pending += (size_t)json_integer(entry, "pending", 0);
    cJSON_Delete(entries);
    return pending;
}

static bool is_sending(struct task *task, const struct sandbox *sandbox)
{
    cJSON *entries = control_status(task, NULL);
    const cJSON *entry = NULL;
    bool sending = false;
    cJSON_ArrayForEach (entry, entries)
        sending |= (!sandbox || text_equals(json_text(entry, "sandbox"), sandbox_title(sandbox))) &&
                   json_integer(entry, "pending", 0) > 0 && !json_text(entry, "error");
    cJSON_Delete(entries);
    return sending;
}

void mounts_await_sent(struct task *task, const struct sandbox *sandbox)
{
    const int64_t deadline = clock_ms() + SEND_MS;
    while (is_sending(task, sandbox) && clock_ms() < deadline && task_sleep(task, LOOK_MS) == 0)
        continue;
}
