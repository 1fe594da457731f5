/* policy_judge. Each field is known to be harmless, or is held against the declaration. */
#include "client/providers/azure/policy.h"

#include "core/base/text.h"

#include <string.h>
#include <strings.h>

#define HTTP_FIELDS                                                                                \
    " defaultAction trafficInspection enforcementMode hostRules rules defaultForward "

struct trial {
    const struct egress *egress;
    const struct strings *accepted;
    struct error *unknown; /* the first field that is; it counts only if nothing else is wrong */
    bool *allowed;         /* for each declared host */
    bool *injected;        /* for each declared injection */
    bool closed;           /* a catch-all denial has been passed, so later rules grant nothing */
};

typedef int judge_fn(struct trial *trial, const cJSON *item, const char *host, struct error *error);

static bool says_nothing(const cJSON *value)
{
    return !value || cJSON_IsNull(value) || (cJSON_IsArray(value) && !value->child);
}

static bool is_absent_or(const cJSON *object, const char *key, const char *word)
{
    return !json_get(object, key) || json_says(object, key, word);
}

static void note_unknown(struct trial *trial, const char *name)
{
    if (trial->unknown->code == 0 && !strings_contain(trial->accepted, name))
        egress_refuse_field(name, trial->unknown);
}

/* `known` is names between spaces. One given twice could be read two ways, so it fails. */
static int check_fields(struct trial *trial, const cJSON *object, const char *known,
                        struct error *error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, EPERM, "it has a part that easel cannot judge");
    const cJSON *field = NULL;
    cJSON_ArrayForEach (field, object) {
        char *padded = mem_format(" %s ", field->string);
        const bool is_known = !strchr(field->string, ' ') && strcasestr(known, padded);
        free(padded);
        if (is_known && cJSON_GetObjectItem(object, field->string) != field)
            return error_set(error, EPERM, "it has the field '%s' twice", field->string);
        if (!is_known && !cJSON_IsNull(field))
            note_unknown(trial, field->string);
    }
    return 0;
}

/* Refuses each of `keys`, which ends with NULL, that says anything. */
static int check_unused(const cJSON *object, const char *const *keys, struct error *error)
{
    for (; *keys; keys++) {
        if (!says_nothing(json_get(object, *keys)))
            return error_set(error, EPERM, "it has '%s', which can send requests elsewhere", *keys);
    }
    return 0;
}

static int judge_each(struct trial *trial, const cJSON *list, judge_fn *judge, const char *host,
                      struct error *error)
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
        if (text_equals_any_case(host, trial->egress->hosts.items[i])) {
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
    const int result = check_fields(trial, rule, " pattern action ", error);
    if (result < 0 || json_says(rule, "action", "Deny"))
        return result;
    if (!json_says(rule, "action", "Allow"))
        return error_set(error, EPERM, "it has a host rule that neither allows nor denies");
    return judge_allowed(trial, json_text(rule, "pattern"), error);
}

static bool sets_a_secret(struct trial *trial, const cJSON *header)
{
    const cJSON *source = json_get(header, "valueRef");
    const cJSON *reference = json_get(source, "secretRef");
    return check_fields(trial, header, " operation name value valueRef ", NULL) == 0 &&
           check_fields(trial, source, " secretRef managedIdentityRef ", NULL) == 0 &&
           check_fields(trial, reference, " secretId secretKey format ", NULL) == 0 &&
           is_absent_or(header, "value", "") && !json_get(source, "managedIdentityRef") &&
           json_says(header, "operation", "Set");
}

static int judge_header(struct trial *trial, const cJSON *header, const char *host,
                        struct error *error)
{
    const cJSON *reference = json_get(json_get(header, "valueRef"), "secretRef");
    const char *format = json_get(reference, "format") ? json_text(reference, "format") : "{value}";
    const bool is_plain = sets_a_secret(trial, header);
    for (size_t i = 0; is_plain && i < trial->egress->injection_count; i++) {
        const struct injection *declared = &trial->egress->injections[i];
        if (text_equals_any_case(host, declared->host) &&
            json_says(header, "name", declared->header) &&
            json_says(reference, "secretId", declared->secret) &&
            text_equals(json_text(reference, "secretKey"), declared->part) &&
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
    return json_get(match, "path") || !says_nothing(json_get(match, "methods"));
}

static int judge_action(struct trial *trial, const cJSON *action, struct error *error)
{
    const char *type = json_text(action, "type");
    if (!text_equals_any_case(type, "Deny") && !text_equals_any_case(type, "Allow") &&
        !text_equals_any_case(type, "Transform"))
        return error_set(error, EPERM, "it has a rule of type %.40s", type ? type : "unknown");
    if (!says_nothing(json_get(action, "headers")) && !text_equals_any_case(type, "Transform"))
        return error_set(error, EPERM, "it has a rule that changes headers undeclared");
    if (!is_absent_or(action, "forward", "default") && !json_says(action, "forward", "direct"))
        return error_set(error, EPERM, "it has a rule that forwards requests to a proxy");
    if (!is_absent_or(action, "routingMode", "Default"))
        return error_set(error, EPERM, "it has a rule whose routingMode is not Default");
    const int result = check_fields(
        trial, action, " type headers scheme host path routingMode forward forwardProxy ", error);
    return result < 0
               ? result
               : check_unused(action,
                              (const char *[]){"scheme", "host", "path", "forwardProxy", NULL},
                              error);
}

/* A rule for one scheme grants no more than one for both, but a denial then closes nothing. */
static int judge_rule(struct trial *trial, const cJSON *rule, const char *host, struct error *error)
{
    const cJSON *match = json_get(rule, "match");
    const cJSON *action = json_get(rule, "action");
    host = json_text(match, "host");
    int result =
        check_fields(trial, rule, " name match action source proxyActions hookRef ", error);
    if (result == 0)
        result = check_unused(rule, (const char *[]){"hookRef", "proxyActions", NULL}, error);
    if (result == 0)
        result = check_fields(trial, match, " host path methods scheme normalizePath ", error);
    if (result == 0)
        result = judge_action(trial, action, error);
    if (result < 0 || json_says(action, "type", "Deny")) {
        trial->closed |= text_equals_any_case(host, "*") && !is_narrowed(match) &&
                         !json_says(match, "scheme", "http");
        return result;
    }
    if (is_narrowed(match) || json_says(match, "scheme", "http"))
        return error_set(error, EPERM, "it has a rule for some paths, methods or schemes only");
    result = judge_each(trial, json_get(action, "headers"), judge_header, host, error);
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

/* Full is the service's default, and the only mode that stops traffic other than HTTP. */
static int judge_modes(const struct egress *egress, const cJSON *policy, struct error *error)
{
    if (!is_absent_or(policy, "enforcementMode", "Enforced"))
        return error_set(error, EPERM, "its enforcementMode is not Enforced: Audit blocks nothing");
    const bool will_do = egress->open && (egress->injection_count == 0 ||
                                          json_says(policy, "trafficInspection", "Partial"));
    if (!will_do && !is_absent_or(policy, "trafficInspection", "Full"))
        return error_set(error, EPERM, "its traffic inspection is not Full");
    return check_unused(policy, (const char *[]){"defaultForward", NULL}, error);
}

static int judge_http(struct trial *trial, const cJSON *policy, struct error *error)
{
    const struct egress *egress = trial->egress;
    const char *wanted = egress->open ? "Allow" : "Deny";
    if (!json_says(policy, "defaultAction", wanted))
        return error_set(error, EPERM, "its default action is not %s", wanted);
    trial->allowed = mem_alloc(egress->hosts.count, sizeof(bool));
    trial->injected = mem_alloc(egress->injection_count, sizeof(bool));
    trial->closed = false;
    int result = judge_each(trial, json_get(policy, "hostRules"), judge_host_rule, NULL, error);
    if (result == 0)
        result = judge_each(trial, json_get(policy, "rules"), judge_rule, NULL, error);
    if (result == 0)
        result = check_complete(trial, error);
    free(trial->allowed);
    free(trial->injected);
    return result;
}

static int judge_raw_rule(struct trial *trial, const cJSON *rule, const char *section,
                          struct error *error)
{
    const bool denies =
        json_says(rule, "action", "Deny") || json_says(json_get(rule, "action"), "type", "Deny");
    if (json_get(rule, "hookRef") || (!denies && !trial->egress->open))
        return error_set(error, EPERM, "a rule in '%s' lets undeclared traffic through", section);
    return check_fields(trial, rule, " action protocol destination port name match hookRef ",
                        error);
}

/* The sections for TCP and UDP, and for databases. No declaration asks for more than denials. */
static int judge_raw(struct trial *trial, const cJSON *policy, const char *name,
                     struct error *error)
{
    const cJSON *section = json_get(policy, name);
    if (says_nothing(section))
        return 0;
    const int result = check_fields(trial, section, " defaultAction rules credentials ", error);
    if (result < 0)
        return result;
    if (!trial->egress->open && !json_says(section, "defaultAction", "Deny"))
        return error_set(error, EPERM, "the default action in '%s' is not Deny", name);
    return judge_each(trial, json_get(section, "rules"), judge_raw_rule, name, error);
}

/* The rules may stand at the top, under "http", or in both places. */
static int judge_copies(struct trial *trial, const cJSON *policy, struct error *error)
{
    const cJSON *http = json_get(policy, "http");
    const bool is_at_top = !http || json_get(policy, "defaultAction") ||
                           !says_nothing(json_get(policy, "rules")) ||
                           !says_nothing(json_get(policy, "hostRules"));
    int result = is_at_top ? judge_http(trial, policy, error) : 0;
    if (result == 0)
        result = judge_modes(trial->egress, policy, error);
    if (result < 0 || !http)
        return result;
    result = check_fields(trial, http, HTTP_FIELDS "validationWarnings ", error);
    if (result == 0)
        result = judge_http(trial, http, error);
    if (result == 0)
        result = judge_modes(trial->egress, http, error);
    return result < 0 ? error_prefix(error, result, "under 'http'") : 0;
}

int policy_judge(const struct egress *egress, const cJSON *policy, const struct strings *accepted,
                 struct error *error)
{
    if (!policy && egress->open && egress->injection_count == 0)
        return 0;
    if (!policy)
        return error_set(error, EPERM, "it reports none, so its egress is open");
    struct error unknown = {0};
    struct trial trial = {.egress = egress, .accepted = accepted, .unknown = &unknown};
    int result = check_fields(&trial, policy,
                              HTTP_FIELDS "http tds transportRules validationWarnings ", error);
    if (result == 0)
        result = judge_copies(&trial, policy, error);
    if (result == 0)
        result = judge_raw(&trial, policy, "transportRules", error);
    if (result == 0)
        result = judge_raw(&trial, policy, "tds", error);
    if (result == 0 && unknown.code < 0)
        return error_from(error, &unknown);
    return result;
}
