#include "client/providers/azure/plan.h"

#include "client/providers/azure/policy.h"

#include <inttypes.h>

#define DEFAULT_IMAGE "ubuntu"

enum { MIB_PER_CORE = 2048 };

static void add_amount(cJSON *resources, const char *key, int64_t amount, const char *unit)
{
    char *text = mem_format("%" PRId64 "%s", amount, unit);
    cJSON_AddStringToObject(resources, key, text);
    free(text);
}

/* The service allows 2 GiB a core, so whichever of the two is missing follows from the other. */
void plan_add_resources(cJSON *body, const struct sandbox_plan *plan)
{
    int64_t cpu = plan->cpu_thousandths;
    int64_t mebibytes = (plan->memory_bytes + (1 << 20) - 1) >> 20;
    cpu = cpu ? cpu : LARGER((mebibytes + MIB_PER_CORE - 1) / MIB_PER_CORE, 1) * 1000;
    mebibytes = mebibytes ? mebibytes : cpu * MIB_PER_CORE / 1000;
    cJSON *resources = cJSON_CreateObject();
    json_set(body, "resources", resources);
    add_amount(resources, "cpu", cpu, "m");
    add_amount(resources, "memory", mebibytes, "Mi");
}

/* Always sent: terminals outlive a suspend only in Memory mode, and files only without deletion. */
static void add_lifecycle(cJSON *body, const struct sandbox_plan *plan)
{
    const bool is_off = plan->sets_idle && plan->idle_seconds == 0;
    cJSON *lifecycle = cJSON_AddObjectToObject(body, "lifecycle");
    cJSON *suspend = cJSON_AddObjectToObject(lifecycle, "autoSuspendPolicy");
    cJSON_AddBoolToObject(suspend, "enabled", !is_off);
    cJSON_AddNumberToObject(suspend, "interval",
                            plan->idle_seconds ? (double)plan->idle_seconds
                                               : LIFECYCLE_IDLE_SECONDS);
    cJSON_AddStringToObject(suspend, "mode", "Memory");
    cJSON_AddFalseToObject(cJSON_AddObjectToObject(lifecycle, "autoDeletePolicy"), "enabled");
}

static void add_source(cJSON *body, const struct order *order)
{
    cJSON *sources = cJSON_AddObjectToObject(body, "sourcesRef");
    cJSON *source = cJSON_AddObjectToObject(sources, order->snapshot ? "snapshot" : "diskImage");
    if (order->snapshot || order->image) {
        cJSON_AddStringToObject(source, "id", order->snapshot ? order->snapshot : order->image);
    } else {
        cJSON_AddStringToObject(source, "name",
                                order->plan->image ? order->plan->image : DEFAULT_IMAGE);
        cJSON_AddTrueToObject(source, "isPublic");
    }
}

cJSON *plan_body(const struct order *order)
{
    const struct sandbox_plan *plan = order->plan;
    cJSON *body = mem_require(cJSON_CreateObject());
    add_source(body, order);
    cJSON *labels = cJSON_AddObjectToObject(body, "labels");
    cJSON_AddStringToObject(labels, "name", plan->name);
    cJSON_AddStringToObject(labels, REPORT_NONCE_LABEL, order->nonce);
    if (order->snapshot) /* the service refuses the rest there */
        return body;
    if (plan->cpu_thousandths || plan->memory_bytes)
        plan_add_resources(body, plan);
    if (plan->environment.count + order->egress.injection_count > 0)
        egress_add_variables(&order->egress, &plan->environment,
                             cJSON_AddObjectToObject(body, "environment"));
    add_lifecycle(body, plan);
    if (!order->egress.open || order->egress.injection_count > 0)
        json_set(body, "egressPolicy", policy_of(&order->egress));
    return body;
}
