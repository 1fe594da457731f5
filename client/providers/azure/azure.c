#include "client/providers/azure/azure.h"

#include "client/link/stream_dial.h"
#include "client/providers/azure/commands.h"
#include "client/providers/azure/egress.h"
#include "client/providers/azure/entra.h"
#include "client/providers/azure/files.h"
#include "client/providers/azure/identity.h"
#include "client/providers/azure/images.h"
#include "client/providers/azure/plan.h"
#include "client/providers/azure/policy.h"
#include "client/providers/azure/sandboxes.h"
#include "client/providers/azure/settings.h"
#include "client/providers/azure/snapshots.h"
#include "client/providers/azure/token.h"
#include "client/rest/spare.h"
#include "core/base/text.h"

#include <ctype.h>

/* Azure's names know no case. The region only says how the group is reached. */
static char *address(const struct provider_settings *settings)
{
    const struct azure_settings *own = settings->own;
    char *group = mem_format("%s/%s/%s", own->subscription, own->resource_group, own->group);
    for (char *at = group; *at; at++)
        *at = (char)(isascii(*at) ? tolower(*at) : *at);
    return group;
}

static int find_destination(struct task *task, struct provider *provider, const char *refused,
                            struct destination *destination, struct error *error)
{
    const struct azure_settings *own = azure_settings(provider);
    const char *const parts[][2] = {{"subscriptions", own->subscription},
                                    {"resourceGroups", own->resource_group},
                                    {"sandboxGroups", own->group}};
    struct buf prefix = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_printf(&prefix, "/%s/", parts[i][0]);
        text_append_url_part(&prefix, parts[i][1]);
    }
    destination->prefix = buf_take(&prefix);
    return entra_find_destination(task, provider, refused, destination, error);
}

static const struct service service = {
    .find_destination = find_destination,
    .finish_url = entra_add_version,
    .judge = entra_judge,
    .explain_denial = entra_explain_denial,
    .note_forbidden = token_unshare,
};

static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    return sandboxes_list(task, provider, false, reports, error);
}

static int check(const struct sandbox_plan *plan, struct error *error)
{
    return plan->image ? images_check(plan->image, error) : 0;
}

/* An open policy is sent too: without one the service inspects all traffic, which stops ssh. */
static int create(struct task *task, struct provider *provider, const struct order *order,
                  struct report *report, struct error *error)
{
    cJSON *body = plan_body(order);
    if (!order->snapshot) {
        plan_add_resources(body, order->plan);
        json_set(body, "egressPolicy", policy_of(&order->egress));
    }
    const int result = identity_create(task, provider, order, body, report, error);
    cJSON_Delete(body);
    return result;
}

const struct provider_kind azure_kind = {
    .type = {.name = "azure-sandboxes",
             .keys = azure_keys,
             .own_size = sizeof(struct azure_settings),
             .can_lack_guest = true,
             .start = azure_start,
             .finish = azure_finish,
             .implied = {"azure", "the aca CLI's group", azure_is_set_up}},
    .traits = 1U << PROVIDER_IS_SHARED | 1U << PROVIDER_SLEEPS_SOUNDLY,
    .address = address,
    .service = &service,
    .list = list,
    .look = sandboxes_look,
    .remove = sandboxes_remove,
    .shell = azure_shell,
    .dial = stream_dial,
    .preconnect = spare_keep,
    .making = &(const struct kind_making){check, images_prepare, create},
    .forking = &azure_forking,
    .sleeping = &sandboxes_sleeping,
    .policy = &azure_policy,
    .secrets = &azure_secrets,
    .endpoints = &azure_endpoints,
    .check_login = entra_check_login,
    .advice = identity_advice,
};
