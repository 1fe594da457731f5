#include "local/egress/policy.h"

#include "core/base/text.h"
#include "local/egress/head_route.h"

#include <string.h>
#include <strings.h>

/* An entry of `rules` or of `hostRules`. */
struct rule {
    const char *pattern;
    const char *type;
    const char *name;
    const cJSON *headers;
};

static const char *const rule_lists[] = {"rules", "hostRules"};

static struct rule rule_of(const cJSON *item)
{
    const cJSON *action = json_member(item, "action");
    if (cJSON_IsString(action))
        return (struct rule){json_text(item, "pattern"), action->valuestring, NULL, NULL};
    return (struct rule){json_text(json_member(item, "match"), "host"), json_text(action, "type"),
                         json_text(item, "name"), json_member(action, "headers")};
}

static int check_header(const cJSON *header, struct error *error)
{
    const char *operation = json_text(header, "operation");
    const char *name = json_text(header, "name");
    const cJSON *secret = json_member(json_member(header, "valueRef"), "secretRef");
    if (!text_equals_any_case(operation, "Set") && !text_equals_any_case(operation, "Insert") &&
        !text_equals_any_case(operation, "Remove"))
        return error_set(error, EINVAL, "a header's operation must be Set, Insert or Remove");
    if (!name || !head_may_change(name))
        return error_set(error, EINVAL, "the header '%.60s' cannot be changed", name ? name : "");
    if (text_equals_any_case(operation, "Remove") || json_text(header, "value") ||
        (json_text(secret, "secretId") && json_text(secret, "secretKey")))
        return 0;
    return error_set(error, ENOTSUP, "a header of a local sandbox takes a value or a secretRef");
}

static bool is_narrowed(const cJSON *match)
{
    return json_member(match, "path") || json_member(match, "scheme") ||
           cJSON_GetArraySize(json_member(match, "methods")) > 0;
}

static int check_rule(const cJSON *item, struct error *error)
{
    const struct rule rule = rule_of(item);
    /* However narrow a denial is, denying all of its host is safe. */
    if (text_equals_any_case(rule.type, "Deny"))
        return 0;
    if (!text_equals_any_case(rule.type, "Allow") && !text_equals_any_case(rule.type, "Transform"))
        return error_set(error, ENOTSUP, "a local sandbox's rules are Allow, Deny or Transform");
    if (!rule.pattern)
        return error_set(error, EINVAL, "an egress rule must name a host");
    if (is_narrowed(json_member(item, "match")))
        return error_set(error, ENOTSUP, "a local sandbox's rules apply to whole hosts");
    if (rule.headers && !cJSON_IsArray(rule.headers))
        return error_set(error, EINVAL, "a rule's headers must be a list");
    int result = 0;
    for (const cJSON *header = json_first(rule.headers); header && result == 0;
         header = header->next)
        result = check_header(header, error);
    return result;
}

int policy_check(const cJSON *policy, struct error *error)
{
    const char *fallback = json_text(policy, "defaultAction");
    if (policy && !text_equals_any_case(fallback, "Deny") &&
        !text_equals_any_case(fallback, "Allow"))
        return error_set(error, EINVAL, "the egress policy's defaultAction must be Allow or Deny");
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(rule_lists); i++) {
        const cJSON *list = json_member(policy, rule_lists[i]);
        if (list && !cJSON_IsArray(list))
            return error_set(error, EINVAL, "egress rules must be a list");
        for (const cJSON *item = json_first(list); item && result == 0; item = item->next)
            result = check_rule(item, error);
    }
    return result;
}

static bool only_says(const cJSON *policy, const char *type)
{
    bool does = text_equals_any_case(json_text(policy, "defaultAction"), type);
    for (size_t i = 0; i < COUNT_OF(rule_lists); i++)
        for (const cJSON *item = json_first(json_member(policy, rule_lists[i])); item && does;
             item = item->next)
            does = text_equals_any_case(rule_of(item).type, type);
    return does;
}

bool policy_is_open(const cJSON *policy)
{
    return !policy || only_says(policy, "Allow");
}

bool policy_is_closed(const cJSON *policy)
{
    return only_says(policy, "Deny");
}

/* As on the service, "*.example.com" covers example.com too. */
static bool matches(const char *pattern, const char *host)
{
    if (!pattern || text_equals(pattern, "*"))
        return true;
    if (!text_starts_with(pattern, "*."))
        return text_equals_any_case(pattern, host);
    const size_t length = strlen(host);
    const size_t ending = strlen(pattern + 1);
    return text_equals_any_case(pattern + 2, host) ||
           (length > ending && text_equals_any_case(pattern + 1, host + length - ending));
}

static enum policy_action action_of(const struct rule *rule)
{
    if (text_equals_any_case(rule->type, "Transform"))
        return json_first(rule->headers) ? POLICY_TRANSFORM : POLICY_ALLOW;
    return text_equals_any_case(rule->type, "Allow") ? POLICY_ALLOW : POLICY_DENY;
}

struct verdict policy_judge(const cJSON *policy, const char *host)
{
    const bool allows =
        !policy || text_equals_any_case(json_text(policy, "defaultAction"), "Allow");
    struct verdict verdict = {.action = allows ? POLICY_ALLOW : POLICY_DENY};
    bool is_decided = false;
    for (size_t i = 0; i < COUNT_OF(rule_lists); i++) {
        for (const cJSON *item = json_first(json_member(policy, rule_lists[i])); item;
             item = item->next) {
            const struct rule rule = rule_of(item);
            verdict.is_named |=
                text_equals_any_case(rule.pattern, host) && action_of(&rule) != POLICY_DENY;
            if (is_decided || !matches(rule.pattern, host))
                continue;
            is_decided = true;
            verdict.action = action_of(&rule);
            verdict.rule = rule.name;
            verdict.headers = verdict.action == POLICY_TRANSFORM ? rule.headers : NULL;
        }
    }
    return verdict;
}
