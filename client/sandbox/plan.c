/* Checking a plan, for lifecycle.h. It does no I/O. */
#include "client/base/variables.h"
#include "client/sandbox/kind.h"
#include "core/base/text.h"

#include <string.h>

enum { LABEL_LIMIT = 63 };

int lifecycle_check_name(const char *name, struct error *error)
{
    if (!report_is_name(name) || strlen(name) > LABEL_LIMIT || strpbrk(name, ",= "))
        return error_set(error, EINVAL,
                         "'%s' cannot be a sandbox's name: use 1 to %d letters, digits, '-', '_' "
                         "or '.', and no '-' first",
                         name, LABEL_LIMIT);
    return 0;
}

static int check_variable(const char *assignment, const struct egress *egress, struct error *error)
{
    static const char *const unsafe[] = {"LD_", "SHELLOPTS=", "BASHOPTS=", "BASH_ENV="};
    const int result = variables_check(assignment, error);
    if (result < 0)
        return result;
    const int length = (int)strcspn(assignment, "=");
    if (!text_is_utf8(assignment, strlen(assignment)))
        return error_set(error, EINVAL, "the value of %.*s is not UTF-8", length, assignment);
    for (size_t i = 0; i < COUNT_OF(unsafe); i++) {
        if (text_starts_with(assignment, unsafe[i]))
            return error_set(error, EINVAL,
                             "%.*s would reach the shell that easel's own calls use: set it with "
                             "'easel exec --env' or in the sandbox's profile",
                             length, assignment);
    }
    for (size_t i = 0; i < egress->injection_count; i++) {
        const char *variable = egress->injections[i].variable;
        if (variable && text_starts_with(assignment, variable) &&
            assignment[strlen(variable)] == '=')
            return error_set(error, EINVAL, "%s holds the placeholder of --inject: drop its --env",
                             variable);
    }
    return 0;
}

int lifecycle_check(const struct provider *provider, const struct sandbox_plan *plan,
                    struct error *error)
{
    const char *hosts = plan->egress ? plan->egress : provider_settings(provider)->egress;
    struct egress egress = {0};
    int result = provider_require(provider, PROVIDER_CREATE, error);
    if (result == 0)
        result = lifecycle_check_name(plan->name, error);
    if (result == 0)
        result = provider_kind(provider)->making->check(plan, error);
    if (result == 0)
        result = egress_parse(hosts, &plan->injections, &egress, error);
    for (size_t i = 0; i < plan->environment.count && result == 0; i++)
        result = check_variable(plan->environment.items[i], &egress, error);
    egress_free(&egress);
    return result;
}
