#include "local/sandbox/spec.h"

#include "core/base/strings.h"
#include "core/base/text.h"
#include "local/common/guid.h"
#include "local/egress/policy.h"

#include <string.h>
#include <strings.h>

enum { DEFAULT_IDLE_SECONDS = 300, LABEL_LIMIT = 63 };

#define ELSEWHERE "or use an azure-sandboxes provider"

static bool says(const cJSON *object, const char *name, const char *word)
{
    return text_equals_any_case(json_text(object, name), word);
}

static bool is_map_of_texts(const cJSON *map)
{
    for (const cJSON *item = map ? map->child : NULL; item; item = item->next)
        if (!cJSON_IsString(item))
            return false;
    return !map || cJSON_IsObject(map);
}

static const cJSON *suspend_policy(const cJSON *spec)
{
    return json_member(json_member(spec, "lifecycle"), "autoSuspendPolicy");
}

int spec_check_lifecycle(const cJSON *lifecycle, struct error *error)
{
    const cJSON *suspend = json_member(lifecycle, "autoSuspendPolicy");
    if (lifecycle && !cJSON_IsObject(lifecycle))
        return error_set(error, EINVAL, "the lifecycle policy must be an object");
    if (json_flag(json_member(lifecycle, "autoDeletePolicy"), "enabled"))
        return error_set(error, ENOTSUP, "a local sandbox never deletes itself: turn that off");
    if (json_flag(suspend, "enabled") && json_integer(suspend, "interval", 0) < 1)
        return error_set(error, EINVAL, "the auto-suspend interval must be 1 second or more");
    if (json_member(suspend, "mode") && !says(suspend, "mode", "Memory") &&
        !says(suspend, "mode", "Disk"))
        return error_set(error, EINVAL, "the auto-suspend mode must be Memory or Disk");
    return 0;
}

int spec_check_environment(const cJSON *environment, struct error *error)
{
    if (!is_map_of_texts(environment))
        return error_set(error, EINVAL, "the environment must map names to strings");
    for (const cJSON *item = environment ? environment->child : NULL; item; item = item->next)
        if (!*item->string || strchr(item->string, '='))
            return error_set(error, EINVAL, "a variable's name cannot be empty or hold '='");
    return 0;
}

int spec_check_user(const char *user, struct error *error)
{
    if (!user || !*user || text_equals(user, "root") || text_equals(user, "0"))
        return 0;
    return error_set(error, ENOTSUP, "a local sandbox runs commands as root: leave `user` unset");
}

static int check_labels(const cJSON *labels, struct error *error)
{
    if (!is_map_of_texts(labels))
        return error_set(error, EINVAL, "the labels must map names to strings");
    for (const cJSON *label = labels ? labels->child : NULL; label; label = label->next) {
        size_t characters = 0;
        for (const char *at = label->valuestring; *at; at++)
            characters += (*at & 0xc0) != 0x80;
        if (characters > LABEL_LIMIT)
            return error_set(error, EINVAL, "a label holds at most %d characters", LABEL_LIMIT);
    }
    return 0;
}

static int check_source(const cJSON *body, struct error *error)
{
    const cJSON *sources = json_member(body, "sourcesRef");
    if (!sources)
        return error_set(error, EINVAL, "the body must be a JSON object with a sourcesRef");
    const char *snapshot = spec_source(body, "snapshot");
    const char *id = snapshot ? snapshot : spec_source(body, "diskImage");
    if (snapshot && (json_member(body, "environment") || json_member(body, "egressPolicy")))
        return error_set(error, EINVAL, "a snapshot brings its own environment and egress policy");
    if (id)
        return guid_is_valid(id) ? 0 : error_set(error, EINVAL, "a source's id is a GUID");
    if (!text_equals(json_text(json_member(sources, "diskImage"), "name"), "ubuntu"))
        return error_set(
            error, ENOTSUP,
            "the local provider has no catalogue: give --image a tag, as in debian:12");
    return 0;
}

static int check_machine(const cJSON *body, struct error *error)
{
    if (cJSON_GetArraySize(json_member(body, "resources")) > 0)
        return error_set(error, ENOTSUP,
                         "a local sandbox shares this machine's processors and memory: "
                         "leave out --cpu and --memory, " ELSEWHERE);
    static const char *const absent[] = {"entrypoint", "cmd", "ports", "volumes"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (cJSON_GetArraySize(json_member(body, absent[i])) > 0)
            return error_set(error, ENOTSUP, "a local sandbox takes no %s", absent[i]);
    return 0;
}

int spec_check_create(const cJSON *body, struct error *error)
{
    int result = check_source(body, error);
    if (result == 0)
        result = check_machine(body, error);
    if (result == 0)
        result = check_labels(json_member(body, "labels"), error);
    if (result == 0)
        result = spec_check_environment(json_member(body, "environment"), error);
    if (result == 0)
        result = spec_check_lifecycle(json_member(body, "lifecycle"), error);
    if (result == 0)
        result = policy_check(json_member(body, "egressPolicy"), error);
    return result;
}

cJSON *spec_default_lifecycle(void)
{
    cJSON *lifecycle = mem_require(cJSON_CreateObject());
    cJSON *suspend = cJSON_AddObjectToObject(lifecycle, "autoSuspendPolicy");
    cJSON_AddTrueToObject(suspend, "enabled");
    cJSON_AddNumberToObject(suspend, "interval", DEFAULT_IDLE_SECONDS);
    cJSON_AddStringToObject(suspend, "mode", "Memory");
    return lifecycle;
}

int64_t spec_idle_ms(const cJSON *spec)
{
    const cJSON *suspend = suspend_policy(spec);
    return json_flag(suspend, "enabled") ? (int64_t)json_integer(suspend, "interval", 0) * 1000 : 0;
}

bool spec_keeps_memory(const cJSON *spec)
{
    return !says(suspend_policy(spec), "mode", "Disk");
}

const char *spec_source(const cJSON *spec, const char *kind)
{
    return json_text(json_member(json_member(spec, "sourcesRef"), kind), "id");
}

const char *spec_hostname(const cJSON *spec)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    const char *name = json_text(json_member(spec, "labels"), "name");
    return name && *name && !name[strspn(name, allowed)] ? name : "sandbox";
}

bool spec_has_labels(const cJSON *spec, const char *filter)
{
    struct strings pairs = {0};
    if (*filter)
        strings_split(&pairs, filter, ',');
    bool has_all = true;
    for (size_t i = 0; has_all && i < pairs.count; i++) {
        char *value = pairs.items[i];
        const char *name = strsep(&value, "=");
        has_all = value && text_equals(json_text(json_member(spec, "labels"), name), value);
    }
    strings_free(&pairs);
    return has_all;
}
