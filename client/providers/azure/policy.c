#include "client/providers/azure/policy.h"

#include "core/base/text.h"

/* Returns the rule's action. */
static cJSON *add_rule(cJSON *policy, const char *host, const char *type)
{
    cJSON *rule = json_append_object(policy, "rules");
    char *name = mem_format("easel-%d", cJSON_GetArraySize(json_get(policy, "rules")));
    cJSON_AddStringToObject(rule, "name", name);
    free(name);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(rule, "match"), "host", host);
    cJSON *action = cJSON_AddObjectToObject(rule, "action");
    cJSON_AddStringToObject(action, "type", type);
    return action;
}

/* Only the first rule that matches applies, so all of a host's headers go into one. */
static void add_injections(cJSON *policy, const struct egress *egress, const char *host)
{
    cJSON *action = NULL;
    for (size_t i = 0; i < egress->injection_count; i++) {
        const struct injection *injection = &egress->injections[i];
        if (!text_equals(injection->host, host))
            continue;
        action = action ? action : add_rule(policy, host, "Transform");
        cJSON *header = json_append_object(action, "headers");
        cJSON_AddStringToObject(header, "operation", "Set");
        cJSON_AddStringToObject(header, "name", injection->header);
        cJSON *reference =
            cJSON_AddObjectToObject(cJSON_AddObjectToObject(header, "valueRef"), "secretRef");
        cJSON_AddStringToObject(reference, "secretId", injection->secret);
        cJSON_AddStringToObject(reference, "secretKey", injection->part);
        cJSON_AddStringToObject(reference, "format", injection->format);
    }
}

cJSON *policy_of(const struct egress *egress)
{
    cJSON *policy = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(policy, "defaultAction", egress->open ? "Allow" : "Deny");
    /* Only Full stops what is not HTTP, such as ssh; it also signs all TLS anew. */
    cJSON_AddStringToObject(policy, "trafficInspection", egress->open ? "Partial" : "Full");
    for (size_t i = 0; i < egress->hosts.count; i++)
        add_injections(policy, egress, egress->hosts.items[i]);
    if (egress->open)
        return policy;
    for (size_t i = 0; i < egress->hosts.count; i++)
        add_rule(policy, egress->hosts.items[i], "Allow");
    add_rule(policy, "*", "Deny");
    return policy;
}
