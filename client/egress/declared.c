#include "client/egress/declared.h"

#include "client/egress/egress.h"
#include "client/sandbox/record.h"
#include "client/sandbox/state.h"

#include <strings.h>

int declared_store(struct task *task, const struct sandbox *sandbox, const char *text,
                   const struct strings *injections, struct error *error)
{
    if (!text && injections->count == 0)
        return 0;
    cJSON *stored = cJSON_CreateObject();
    if (text)
        cJSON_AddStringToObject(stored, "hosts", text);
    cJSON *specs = cJSON_AddArrayToObject(stored, "injections");
    for (size_t i = 0; i < injections->count; i++)
        cJSON_AddItemToArray(specs, cJSON_CreateString(injections->items[i]));
    return record_set(task, sandbox, "egress", stored, error);
}

static int load(const struct sandbox *sandbox, struct egress *egress, struct error *error)
{
    cJSON *record = NULL;
    int result = record_load(sandbox, &record, error);
    const cJSON *stored = json_get(record, "egress");
    const cJSON *specs = json_get(stored, "injections");
    const char *text = json_text(stored, "hosts");
    struct strings injections = {0};
    const cJSON *spec = NULL;
    cJSON_ArrayForEach (spec, specs)
        strings_add(&injections, cJSON_IsString(spec) ? spec->valuestring : "");
    if (result == 0)
        result = egress_parse(text ? text : sandbox_settings(sandbox)->egress, &injections, egress,
                              error);
    strings_free(&injections);
    cJSON_Delete(record);
    return result;
}

bool declared_exists(const struct sandbox *sandbox)
{
    struct egress egress = {0};
    const bool exists = load(sandbox, &egress, NULL) < 0 || egress.declared;
    egress_free(&egress);
    return exists;
}

bool declared_injects(const struct sandbox *sandbox, const char *secret)
{
    struct egress egress = {0};
    bool injects = false;
    load(sandbox, &egress, NULL);
    for (size_t i = 0; i < egress.injection_count; i++)
        injects |= strcasecmp(egress.injections[i].secret, secret) == 0;
    egress_free(&egress);
    return injects;
}

int declared_check(const struct sandbox *sandbox, struct error *error)
{
    const struct report *report = &sandbox->report;
    struct egress egress = {0};
    struct error cause;
    int result = load(sandbox, &egress, &cause);
    if (result < 0)
        result = error_set(error, SANDBOX_BAD_EGRESS, "%s: cannot tell its declared egress: %s",
                           sandbox_title(sandbox), cause.text);
    else if ((report->egress || report->state == SANDBOX_RUNNING) &&
             egress_judge(&egress, report->egress, &cause) < 0)
        result = error_set(error, SANDBOX_BAD_EGRESS,
                           "%s: its egress policy is not the declared one: %s; put the policy "
                           "right, or make a new sandbox",
                           sandbox_title(sandbox), cause.text);
    egress_free(&egress);
    return result;
}
