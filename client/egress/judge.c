#include "client/egress/egress.h"

#include "core/base/text.h"

#include <string.h>
#include <strings.h>

struct trial {
    const struct egress *egress;
    bool *allowed;  /* for each declared host */
    bool *injected; /* for each declared injection */
    bool closed;    /* a catch-all denial has been passed, so later rules grant nothing */
};

static bool is(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

static bool says_nothing(const cJSON *value)
{
    return cJSON_IsNull(value) || (cJSON_IsArray(value) && !value->child);
}

/* `known` is names between spaces. One given twice could be read two ways, so it fails too. */
static int check_fields(const cJSON *object, const char *known, struct error *error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, EPERM, "it has a part that easel cannot judge");
    const cJSON *field = NULL;
    cJSON_ArrayForEach (field, object) {
        char *padded = mem_format(" %s ", field->string);
        const bool is_known = !strchr(field->string, ' ') && strstr(known, padded);
        free(padded);
        if (is_known ? cJSON_GetObjectItem(object, field->string) != field : !cJSON_IsNull(field))
            return error_set(error, EPERM, "it has a field '%.60s' that easel cannot judge",
                             field->string);
    }
    return 0;
}

static int judge_each(struct trial *trial, const cJSON *list,
                      int (*judge)(struct trial *trial, const cJSON *item, const char *host,
                                   struct error *error),
                      const char *host, struct error *error)
{
    if (list && !cJSON_IsArray(list))
        return error_set(error, EPERM, "it has a list that easel cannot judge");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        const int result = judge(trial, item, host, error);
        if (result < 0)
            return result;
    }
    return 0;
}

static int judge_allowed(struct trial *trial, const char *host, struct error *error)
{
    for (size_t i = 0; i < trial->egress->hosts.count; i++) {
        if (is(host, trial->egress->hosts.items[i])) {
            trial->allowed[i] |= !trial->closed;
            return 0;
        }
    }
    return error_set(error, EPERM, "it allows %.100s, which is not declared",
                     host ? host : "any host");
}

static int judge_host_rule(struct trial *trial, const cJSON *rule, const char *unused,
                           struct error *error)
{
    (void)unused;
    const int result = check_fields(rule, " pattern action ", error);
    if (result < 0 || is(json_text(rule, "action"), "Deny"))
        return result;
    if (!is(json_text(rule, "action"), "Allow"))
        return error_set(error, EPERM, "it has a host rule that neither allows nor denies");
    return judge_allowed(trial, json_text(rule, "pattern"), error);
}

static int judge_header(struct trial *trial, const cJSON *header, const char *host,
                        struct error *error)
{
    const cJSON *reference = json_get(json_get(header, "valueRef"), "secretRef");
    const char *format = json_get(reference, "format") ? json_text(reference, "format") : "{value}";
    const bool plain = check_fields(header, " operation name valueRef ", NULL) == 0 &&
                       check_fields(json_get(header, "valueRef"), " secretRef ", NULL) == 0 &&
                       check_fields(reference, " secretId secretKey format ", NULL) == 0 &&
                       is(json_text(header, "operation"), "Set") &&
                       text_equals(json_text(reference, "secretKey"), "value");
    for (size_t i = 0; plain && i < trial->egress->injection_count; i++) {
        const struct injection *declared = &trial->egress->injections[i];
        if (is(host, declared->host) && is(json_text(header, "name"), declared->header) &&
            is(json_text(reference, "secretId"), declared->secret) &&
            text_equals(format, declared->format)) {
            trial->injected[i] |= !trial->closed;
            return 0;
        }
    }
    return error_set(error, EPERM, "it changes a header for %.100s in a way that is not declared",
                     host ? host : "any host");
}

static bool is_narrowed(const cJSON *match)
{
    const cJSON *methods = json_get(match, "methods");
    return json_get(match, "path") || (methods && !says_nothing(methods));
}

static int judge_rule(struct trial *trial, const cJSON *rule, const char *host, struct error *error)
{
    const cJSON *match = json_get(rule, "match");
    const cJSON *action = json_get(rule, "action");
    const cJSON *headers = json_get(action, "headers");
    const char *type = json_text(action, "type");
    host = json_text(match, "host");
    if (!is(type, "Deny") && !is(type, "Allow") && !is(type, "Transform"))
        return error_set(error, EPERM, "it has a rule of type %.40s", type ? type : "unknown");
    int result = check_fields(rule, " name match action ", error);
    if (result == 0)
        result = check_fields(match, " host path methods ", error);
    if (result == 0)
        result = check_fields(action, " type headers ", error);
    if (result == 0 && headers && !says_nothing(headers) && !is(type, "Transform"))
        result = error_set(error, EPERM, "it has a rule that changes headers undeclared");
    if (result < 0 || is(type, "Deny")) {
        trial->closed |= is(host, "*") && !is_narrowed(match);
        return result;
    }
    if (is_narrowed(match))
        return error_set(error, EPERM, "it has a rule for some paths or methods only");
    result = judge_each(trial, headers, judge_header, host, error);
    return result < 0 ? result : judge_allowed(trial, host, error);
}

static int check_complete(const struct trial *trial, struct error *error)
{
    const struct egress *egress = trial->egress;
    for (size_t i = 0; i < egress->injection_count; i++) {
        if (!trial->injected[i])
            return error_set(error, EPERM, "it does not inject %s for %s",
                             egress->injections[i].secret, egress->injections[i].host);
    }
    for (size_t i = 0; i < egress->hosts.count; i++) {
        if (!trial->allowed[i])
            return error_set(error, EPERM, "it does not allow %s", egress->hosts.items[i]);
    }
    return 0;
}

static int judge_defaults(const struct egress *egress, const cJSON *policy, struct error *error)
{
    const char *wanted = egress->open ? "Allow" : "Deny";
    if (!is(json_text(policy, "defaultAction"), wanted))
        return error_set(error, EPERM, "its default action is not %s", wanted);
    /* Full is the service's default, and the only mode that stops traffic other than HTTP. */
    if ((!egress->open || egress->injection_count > 0) && json_get(policy, "trafficInspection") &&
        !is(json_text(policy, "trafficInspection"), "Full"))
        return error_set(error, EPERM, "its traffic inspection is not Full");
    return 0;
}

static int judge_copy(const struct egress *egress, const cJSON *policy, const char *fields,
                      struct error *error)
{
    struct trial trial = {
        .egress = egress,
        .allowed = mem_alloc(egress->hosts.count, sizeof(bool)),
        .injected = mem_alloc(egress->injection_count, sizeof(bool)),
    };
    int result = check_fields(policy, fields, error);
    if (result == 0)
        result = judge_defaults(egress, policy, error);
    if (result == 0)
        result = judge_each(&trial, json_get(policy, "hostRules"), judge_host_rule, NULL, error);
    if (result == 0)
        result = judge_each(&trial, json_get(policy, "rules"), judge_rule, NULL, error);
    if (result == 0)
        result = check_complete(&trial, error);
    free(trial.allowed);
    free(trial.injected);
    return result;
}

#define POLICY_FIELDS " defaultAction trafficInspection hostRules rules "

int egress_judge(const struct egress *egress, const cJSON *policy, struct error *error)
{
    if (!egress->declared || (!policy && egress->open && egress->injection_count == 0))
        return 0;
    if (!policy)
        return error_set(error, EPERM, "it reports none, so its egress is open");
    int result = judge_copy(egress, policy, POLICY_FIELDS "http ", error);
    const cJSON *repeated = json_get(policy, "http");
    if (result == 0 && repeated &&
        (result = judge_copy(egress, repeated, POLICY_FIELDS, error)) < 0)
        return error_prefix(error, result, "under 'http'");
    return result;
}
