#include "client/sandbox/declared.h"

#include "client/sandbox/kind.h"
#include "client/sandbox/record.h"
#include "core/base/text.h"

#include <strings.h>

int declared_load(const struct sandbox *sandbox, struct declaration *declaration,
                  struct error *error)
{
    cJSON *record = NULL;
    const int result = record_load(sandbox, &record, error);
    const cJSON *stored = json_get(record, "egress");
    const cJSON *specs = json_get(stored, "injections");
    *declaration = (struct declaration){.hosts = mem_string(json_text(stored, "hosts")),
                                        .wider = mem_string(json_text(stored, "wider"))};
    const cJSON *spec = NULL;
    cJSON_ArrayForEach (spec, specs)
        strings_add(&declaration->injections, cJSON_IsString(spec) ? spec->valuestring : "");
    cJSON_Delete(record);
    return result;
}

int declared_store(struct task *task, const struct sandbox *sandbox,
                   const struct declaration *declaration, struct error *error)
{
    cJSON *stored = cJSON_CreateObject();
    if (declaration->hosts)
        cJSON_AddStringToObject(stored, "hosts", declaration->hosts);
    if (declaration->wider)
        cJSON_AddStringToObject(stored, "wider", declaration->wider);
    cJSON *specs = cJSON_AddArrayToObject(stored, "injections");
    for (size_t i = 0; i < declaration->injections.count; i++)
        cJSON_AddItemToArray(specs, cJSON_CreateString(declaration->injections.items[i]));
    return record_set(task, sandbox, "egress", stored, error);
}

void declared_free(struct declaration *declaration)
{
    free(declaration->hosts);
    free(declaration->wider);
    strings_free(&declaration->injections);
    *declaration = (struct declaration){0};
}

int declared_parse(const struct sandbox *sandbox, const struct declaration *declaration,
                   const char *hosts, struct egress *egress, struct error *error)
{
    return egress_parse(hosts ? hosts : sandbox_settings(sandbox)->egress, &declaration->injections,
                        egress, error);
}

static int load(const struct sandbox *sandbox, struct egress *egress)
{
    struct declaration declaration;
    *egress = (struct egress){0};
    int result = declared_load(sandbox, &declaration, NULL);
    if (result == 0)
        result = declared_parse(sandbox, &declaration, declaration.hosts, egress, NULL);
    declared_free(&declaration);
    return result;
}

bool declared_exists(const struct sandbox *sandbox)
{
    struct egress egress;
    const bool exists = load(sandbox, &egress) < 0 || egress.declared;
    egress_free(&egress);
    return exists;
}

bool declared_restricts(const struct sandbox *sandbox)
{
    struct egress egress;
    const bool restricts = load(sandbox, &egress) == 0 && !egress.open;
    egress_free(&egress);
    return restricts;
}

bool declared_allows(const struct sandbox *sandbox, const char *host)
{
    struct egress egress;
    bool allows = load(sandbox, &egress) == 0 && egress.open;
    for (size_t i = 0; i < egress.hosts.count; i++) {
        const char *pattern = egress.hosts.items[i];
        allows |= *pattern == '*' ? text_ends_with(host, pattern + 1) : text_equals(host, pattern);
    }
    egress_free(&egress);
    return allows;
}

bool declared_injects(const struct sandbox *sandbox, const char *secret)
{
    struct egress egress;
    bool injects = false;
    load(sandbox, &egress);
    for (size_t i = 0; i < egress.injection_count; i++)
        injects |= strcasecmp(egress.injections[i].secret, secret) == 0;
    egress_free(&egress);
    return injects;
}

/* EPERM for a mismatch. */
static int judge(const struct sandbox *sandbox, const struct declaration *declaration,
                 const char *hosts, struct error *error)
{
    const struct report *report = sandbox_report(sandbox);
    const struct kind_policy *policy = sandbox_kind(sandbox)->policy;
    struct egress egress;
    int result = declared_parse(sandbox, declaration, hosts, &egress, error);
    if (result == 0 && policy && egress.declared &&
        (report->egress || report->state == SANDBOX_RUNNING))
        result = policy->judge(sandbox, &egress, error);
    egress_free(&egress);
    return result;
}

static int explain(const struct sandbox *sandbox, const struct error *cause, struct error *error)
{
    const char *title = sandbox_title(sandbox);
    if (cause->code != -EPERM)
        return error_set(error, SANDBOX_BAD_EGRESS, "%s: cannot tell its declared egress: %s",
                         title, cause->text);
    if (cause->kind == ERROR_UNKNOWN_PART)
        return error_set(error, SANDBOX_BAD_EGRESS,
                         "%s: its egress policy may not be the declared one: %s under [provider "
                         "%s] in the settings; then it works again, and 'easel cp -r %s: DIR' gets "
                         "its files out",
                         title, cause->text, provider_name(sandbox_provider(sandbox)), title);
    return error_set(error, SANDBOX_BAD_EGRESS,
                     "%s: its egress policy is not the declared one: %s; put the policy right with "
                     "'easel egress %s reset', or make a new sandbox",
                     title, cause->text, title);
}

int declared_check(const struct sandbox *sandbox, struct error *error)
{
    struct declaration declaration;
    struct error cause;
    int result = declared_load(sandbox, &declaration, &cause);
    if (result == 0)
        result = judge(sandbox, &declaration, declaration.hosts, &cause);
    if (result == -EPERM && declaration.wider)
        result = judge(sandbox, &declaration, declaration.wider, &cause);
    declared_free(&declaration);
    return result < 0 ? explain(sandbox, &cause, error) : 0;
}
