#include "client/providers/azure/plan.h"

#include "client/base/variables.h"
#include "client/egress/egress.h"
#include "client/sandbox/report.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_IMAGE "ubuntu"
#define PLACEHOLDER "injected-by-the-egress-proxy"

enum { LABEL_LIMIT = 63, MIB_PER_CORE = 2048, DEFAULT_IDLE_SECONDS = 300 };

static int check_name(const char *name, struct error *error)
{
    if (!report_is_name(name) || strlen(name) > LABEL_LIMIT || strpbrk(name, ",= "))
        return error_set(error, EINVAL,
                         "'%s' cannot be a sandbox's name: use 1 to %d letters, digits, '-', '_' "
                         "or '.', and no '-' first",
                         name, LABEL_LIMIT);
    return 0;
}

static int check_image(const char *image, struct error *error)
{
    if (strpbrk(image, ":/@"))
        return error_set(
            error, EINVAL,
            "'%s' is a tag or a registry path, but the service starts only disk images "
            "from its catalogue: give a name such as ubuntu or node-24",
            image);
    if (!text_is_word(image, "-_.", SETTINGS_NAME_LIMIT))
        return error_set(error, EINVAL, "'%s' is not a catalogue image's name, such as ubuntu",
                         image);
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
        if (text_starts_with(assignment, variable) && assignment[strlen(variable)] == '=')
            return error_set(error, EINVAL, "%s holds the placeholder of --inject: drop its --env",
                             variable);
    }
    return 0;
}

static int parse_egress(const struct provider *provider, const struct sandbox_plan *plan,
                        struct egress *egress, struct error *error)
{
    const char *text = plan->egress ? plan->egress : provider_settings(provider)->egress;
    return egress_parse(text, &plan->injections, egress, error);
}

int lifecycle_check(const struct provider *provider, const struct sandbox_plan *plan,
                    struct error *error)
{
    struct egress egress = {0};
    int result = check_name(plan->name, error);
    if (result == 0 && plan->image)
        result = check_image(plan->image, error);
    if (result == 0)
        result = parse_egress(provider, plan, &egress, error);
    for (size_t i = 0; i < plan->environment.count && result == 0; i++)
        result = check_variable(plan->environment.items[i], &egress, error);
    egress_free(&egress);
    return result;
}

static void add_amount(cJSON *resources, const char *key, int64_t amount, const char *unit)
{
    char *text = mem_format("%" PRId64 "%s", amount, unit);
    cJSON_AddStringToObject(resources, key, text);
    free(text);
}

/* The service allows 2 GiB a core, so whichever of the two is missing follows from the other. */
static void add_resources(cJSON *body, const struct provider *provider,
                          const struct sandbox_plan *plan)
{
    int64_t cpu = plan->cpu_thousandths;
    int64_t mebibytes = (plan->memory_bytes + (1 << 20) - 1) >> 20;
    if (!cpu && !mebibytes && provider_settings(provider)->type == PROVIDER_LOCAL)
        return;
    cpu = cpu ? cpu : LARGER((mebibytes + MIB_PER_CORE - 1) / MIB_PER_CORE, 1) * 1000;
    mebibytes = mebibytes ? mebibytes : cpu * MIB_PER_CORE / 1000;
    cJSON *resources = cJSON_AddObjectToObject(body, "resources");
    add_amount(resources, "cpu", cpu, "m");
    add_amount(resources, "memory", mebibytes, "Mi");
}

static void set_variable(cJSON *environment, const char *name, const char *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(environment, name);
    cJSON_AddStringToObject(environment, name, value);
}

static void add_environment(cJSON *body, const struct sandbox_plan *plan,
                            const struct egress *egress)
{
    if (plan->environment.count + egress->injection_count == 0)
        return;
    cJSON *environment = cJSON_AddObjectToObject(body, "environment");
    for (size_t i = 0; i < plan->environment.count; i++) {
        const char *assignment = plan->environment.items[i];
        char *name = mem_copy(assignment, strcspn(assignment, "="));
        set_variable(environment, name, assignment + strlen(name) + 1);
        free(name);
    }
    for (size_t i = 0; i < egress->injection_count; i++)
        set_variable(environment, egress->injections[i].variable, PLACEHOLDER);
}

/* Always sent: terminals outlive a suspend only in Memory mode, and files only without deletion. */
static void add_lifecycle(cJSON *body, const struct sandbox_plan *plan)
{
    const bool is_off = plan->sets_idle && plan->idle_seconds == 0;
    cJSON *lifecycle = cJSON_AddObjectToObject(body, "lifecycle");
    cJSON *suspend = cJSON_AddObjectToObject(lifecycle, "autoSuspendPolicy");
    cJSON_AddBoolToObject(suspend, "enabled", !is_off);
    cJSON_AddNumberToObject(suspend, "interval",
                            plan->idle_seconds ? (double)plan->idle_seconds : DEFAULT_IDLE_SECONDS);
    cJSON_AddStringToObject(suspend, "mode", "Memory");
    cJSON_AddFalseToObject(cJSON_AddObjectToObject(lifecycle, "autoDeletePolicy"), "enabled");
}

cJSON *plan_body(const struct provider *provider, const struct sandbox_plan *plan,
                 const char *nonce)
{
    struct egress egress;
    parse_egress(provider, plan, &egress, NULL);
    cJSON *body = mem_require(cJSON_CreateObject());
    cJSON *image =
        cJSON_AddObjectToObject(cJSON_AddObjectToObject(body, "sourcesRef"), "diskImage");
    cJSON_AddStringToObject(image, "name", plan->image ? plan->image : DEFAULT_IMAGE);
    cJSON_AddTrueToObject(image, "isPublic");
    cJSON *labels = cJSON_AddObjectToObject(body, "labels");
    cJSON_AddStringToObject(labels, "name", plan->name);
    cJSON_AddStringToObject(labels, REPORT_NONCE_LABEL, nonce);
    add_resources(body, provider, plan);
    add_environment(body, plan, &egress);
    add_lifecycle(body, plan);
    json_set(body, "egressPolicy", egress_policy(&egress));
    egress_free(&egress);
    return body;
}
