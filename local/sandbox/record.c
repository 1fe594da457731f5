#include "local/sandbox/record.h"

#include "core/base/clock.h"
#include "core/base/path.h"
#include "local/egress/policy.h"
#include "local/sandbox/spec.h"

enum { VERSION_PLAIN = 1, VERSION_WITH_IMAGE_OR_RULES = 2 };

#define RECORD_NAME "sandbox.json"

static void copy_members(cJSON *record, const cJSON *from, const char *const *names)
{
    for (; *names; names++)
        json_set_copy(record, *names, json_member(from, *names));
}

cJSON *record_new(const cJSON *body)
{
    cJSON *record = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(record, "version", VERSION_PLAIN);
    json_add_time(record, "createdAt", clock_wall_ms());
    copy_members(
        record, body,
        (const char *[]){"sourcesRef", "labels", "environment", "lifecycle", "egressPolicy", NULL});
    if (!json_member(record, "lifecycle"))
        cJSON_AddItemToObject(record, "lifecycle", spec_default_lifecycle());
    return record;
}

cJSON *record_fork(const cJSON *source, const cJSON *body)
{
    cJSON *record = record_new(body);
    copy_members(record, source,
                 (const char *[]){"sourcesRef", "environment", "egressPolicy", "view",
                                  "imageEnvironment", NULL});
    return record;
}

void record_set_image(cJSON *record, enum view view, const cJSON *environment)
{
    cJSON_AddStringToObject(record, "view", control_view_name(view));
    json_set_copy(record, "imageEnvironment", environment);
}

enum view record_view(const cJSON *record)
{
    return control_view_named(json_text(record, "view"));
}

const char *record_image(const cJSON *record)
{
    return spec_source(record, "diskImage");
}

static bool is_whole(const cJSON *record)
{
    return spec_check_create(record, NULL) == 0 && !spec_source(record, "snapshot") &&
           spec_check_environment(json_member(record, "imageEnvironment"), NULL) == 0 &&
           (record_view(record) == VIEW_MACHINE) == !record_image(record);
}

int record_load(const char *folder, cJSON **record, struct error *error)
{
    char *path = path_join(folder, RECORD_NAME);
    int result = json_read_file(path, VERSION_WITH_IMAGE_OR_RULES, record, error);
    if (result == 0 && !is_whole(*record)) {
        result = error_set(error, EINVAL, "%s is damaged", path);
        cJSON_Delete(*record);
        *record = NULL;
    }
    free(path);
    return result;
}

int record_save(const char *folder, cJSON *record, struct error *error)
{
    const cJSON *policy = json_member(record, "egressPolicy");
    const bool has_rules =
        json_first(json_member(policy, "rules")) || json_first(json_member(policy, "hostRules"));
    const bool is_plain = !record_image(record) && (!has_rules || policy_is_closed(policy));
    cJSON_SetNumberHelper(json_member(record, "version"),
                          is_plain ? VERSION_PLAIN : VERSION_WITH_IMAGE_OR_RULES);
    char *path = path_join(folder, RECORD_NAME);
    const int result = json_write_file(path, record, error);
    free(path);
    return result;
}
