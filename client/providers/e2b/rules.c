#include "client/providers/e2b/rules.h"

#include "core/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SECRET_START "${e2b.secrets."
#define VALUE "{value}"

/* The service keeps a secret's name in lower case. */
static char *reference_to(const char *secret)
{
    char *reference = mem_format(SECRET_START "%s}", secret);
    for (char *at = reference; *at; at++)
        *at = (char)tolower(*at);
    return reference;
}

static char *value_of(const struct injection *injection)
{
    char *reference = reference_to(injection->secret);
    struct buf value = {0};
    const char *rest = injection->format;
    for (const char *at; (at = strstr(rest, VALUE)); rest = at + strlen(VALUE))
        buf_printf(&value, "%.*s%s", (int)(at - rest), rest, reference);
    buf_append_text(&value, rest);
    free(reference);
    return buf_take(&value);
}

static cJSON *headers_in(const cJSON *rule)
{
    return json_get(json_get(rule, "transform"), "headers");
}

static void add_injection(cJSON *network, const struct injection *injection)
{
    cJSON *rules = json_get(network, "rules");
    rules = rules ? rules : cJSON_AddObjectToObject(network, "rules");
    cJSON *headers = headers_in(cJSON_GetArrayItem(json_get(rules, injection->host), 0));
    if (!headers)
        headers = cJSON_AddObjectToObject(
            cJSON_AddObjectToObject(json_append_object(rules, injection->host), "transform"),
            "headers");
    char *value = value_of(injection);
    cJSON_AddStringToObject(headers, injection->header, value);
    free(value);
}

cJSON *rules_of(const struct egress *egress)
{
    cJSON *network = mem_require(cJSON_CreateObject());
    if (!egress->open) {
        cJSON *allowed = cJSON_AddArrayToObject(network, "allowOut");
        for (size_t i = 0; i < egress->hosts.count; i++)
            cJSON_AddItemToArray(allowed, cJSON_CreateString(egress->hosts.items[i]));
        cJSON_AddItemToArray(cJSON_AddArrayToObject(network, "denyOut"),
                             cJSON_CreateString(RULES_EVERYTHING));
    }
    for (size_t i = 0; i < egress->injection_count; i++)
        add_injection(network, &egress->injections[i]);
    return network;
}

static bool holds(const cJSON *list, const char *text)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        if (cJSON_IsString(item) && text && strcasecmp(item->valuestring, text) == 0)
            return true;
    }
    return false;
}

static int judge_hosts(const cJSON *wanted, const cJSON *network, struct error *error)
{
    const bool is_shut = holds(json_get(network, "denyOut"), RULES_EVERYTHING);
    if (!json_get(wanted, "denyOut"))
        return is_shut ? error_set(error, EPERM, "it denies by default") : 0;
    if (!is_shut)
        return error_set(error, EPERM,
                         network ? "it does not deny by default"
                                 : "it reports none, so its egress is open");
    const cJSON *allowed = json_get(network, "allowOut");
    const cJSON *declared = json_get(wanted, "allowOut");
    if (allowed && !cJSON_IsArray(allowed))
        return error_set(error, EPERM, "it has a list that easel cannot judge");
    const cJSON *host = NULL;
    cJSON_ArrayForEach (host, allowed) {
        const char *name = cJSON_GetStringValue(host);
        if (!holds(declared, name))
            return error_set(error, EPERM, "it allows %.100s, which is not declared",
                             name ? name : "something");
    }
    cJSON_ArrayForEach (host, declared) {
        if (!holds(allowed, host->valuestring))
            return error_set(error, EPERM, "it does not allow %s", host->valuestring);
    }
    return 0;
}

/* A server may blank a header's value, but must not cite another secret in it. */
static bool has_header(const cJSON *network, const char *host, const cJSON *header)
{
    const cJSON *rules = json_get(json_get(network, "rules"), host);
    const char *value = cJSON_GetStringValue(header);
    const cJSON *rule = NULL;
    cJSON_ArrayForEach (rule, rules) {
        const char *other = json_text(headers_in(rule), header->string);
        if (other && value &&
            (text_equals(other, value) || !strstr(other, SECRET_START) ||
             !strstr(value, SECRET_START)))
            return true;
    }
    return false;
}

/* The first host for which `one` sets a header that `other` does not; or NULL. */
static const char *host_with_more(const cJSON *one, const cJSON *other)
{
    const cJSON *hosts = json_get(one, "rules");
    const cJSON *host = NULL;
    const cJSON *rule = NULL;
    const cJSON *header = NULL;
    cJSON_ArrayForEach (host, hosts) {
        cJSON_ArrayForEach (rule, host) {
            const cJSON *headers = headers_in(rule);
            cJSON_ArrayForEach (header, headers) {
                if (!host->string || !header->string || !has_header(other, host->string, header))
                    return host->string ? host->string : "any host";
            }
        }
    }
    return NULL;
}

static int check_fields(const cJSON *network, const struct strings *accepted, struct error *error)
{
    char *known[] = {"allowOut",        "denyOut",    "rules",       "allowPublicTraffic",
                     "maskRequestHost", "httpsPorts", "egressProxy", NULL};
    const struct strings fields = {.items = known, .count = COUNT_OF(known) - 1};
    if (network && !cJSON_IsObject(network))
        return error_set(error, EPERM, "it has a part that easel cannot judge");
    if (json_get(network, "egressProxy"))
        return error_set(error, EPERM, "it has 'egressProxy', which sends requests elsewhere");
    const cJSON *field = NULL;
    cJSON_ArrayForEach (field, network) {
        const bool is_empty = cJSON_IsNull(field) || (cJSON_IsArray(field) && !field->child);
        if (!is_empty && !strings_contain(&fields, field->string) &&
            !strings_contain(accepted, field->string))
            return egress_refuse_field(field->string, error);
    }
    return 0;
}

int rules_judge(const struct egress *egress, const cJSON *network, const struct strings *accepted,
                struct error *error)
{
    cJSON *wanted = rules_of(egress);
    const char *undeclared = host_with_more(network, wanted);
    const char *lacking = host_with_more(wanted, network);
    int result = judge_hosts(wanted, network, error);
    if (result == 0 && undeclared)
        result =
            error_set(error, EPERM, "it changes a header for %.100s in a way that is not declared",
                      undeclared);
    if (result == 0 && lacking)
        result = error_set(error, EPERM, "it does not inject the key for %s", lacking);
    cJSON_Delete(wanted);
    return result < 0 ? result : check_fields(network, accepted, error);
}

bool rules_use_secret(const cJSON *network, const char *name)
{
    char *reference = reference_to(name);
    const bool found = json_mentions(network, reference);
    free(reference);
    return found;
}
