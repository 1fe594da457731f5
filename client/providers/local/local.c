#include "client/providers/local/local.h"

#include "client/link/stream_dial.h"
#include "client/providers/azure/commands.h"
#include "client/providers/azure/egress.h"
#include "client/providers/azure/entra.h"
#include "client/providers/azure/files.h"
#include "client/providers/azure/plan.h"
#include "client/providers/azure/sandboxes.h"
#include "client/providers/azure/settings.h"
#include "client/providers/azure/snapshots.h"
#include "client/providers/local/local_host.h"
#include "client/providers/local/unpacked.h"
#include "client/providers/local/uplink.h"
#include "core/base/text.h"

#include <inttypes.h>

static char *address(const struct provider_settings *settings)
{
    (void)settings;
    return places_path(PLACE_DATA, "local");
}

static int find_destination(struct task *task, struct provider *provider, const char *refused,
                            struct destination *destination, struct error *error)
{
    (void)provider, (void)refused;
    destination->prefix =
        mem_string("/subscriptions/local/resourceGroups/local/sandboxGroups/local");
    return local_host_find(task, &destination->endpoint, &destination->token, error);
}

static int explain_denial(struct provider *provider, const char *token, int status,
                          struct error *error)
{
    (void)provider, (void)token;
    return error_set(error, SANDBOX_NO_ENTRY, "easel-local refused its own token (%d): try again",
                     status);
}

static struct verdict judge(const struct http_reply *reply, const cJSON *body, bool is_empty)
{
    struct verdict verdict = entra_judge(reply, body, is_empty);
    if ((verdict.kind == ERROR_NO_ROUTE || text_equals(verdict.code, "NotSupported")) &&
        local_host_outdated())
        verdict.mend =
            "an older easel-local is still running: 'easel doctor' says how to restart it";
    return verdict;
}

static char *advice(const struct provider *provider)
{
    (void)provider;
    const int64_t pid = local_host_outdated();
    return pid > 0 ? mem_format("an older easel-local is still running; 'kill %" PRId64
                                "' restarts it, "
                                "which ends the programs in local sandboxes and keeps their files",
                                pid)
                   : NULL;
}

static const struct service service = {
    .find_destination = find_destination,
    .finish_url = entra_add_version,
    .is_direct = true,
    .judge = judge,
    .explain_denial = explain_denial,
};

static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    return local_host_has_sandboxes() ? sandboxes_list(task, provider, true, reports, error) : 0;
}

static int check(const struct sandbox_plan *plan, struct error *error)
{
    return plan->image ? unpacked_check(plan->image, error) : 0;
}

/* Files may have to be copied. A fork's snapshot serves once, so its own are simply taken. */
static int create(struct task *task, struct provider *provider, const struct order *order,
                  struct report *report, struct error *error)
{
    cJSON *body = uplink_add(plan_body(order), provider);
    if (order->snapshot)
        cJSON_AddTrueToObject(json_get(json_get(body, "sourcesRef"), "snapshot"), "consume");
    struct call call = {.json = body,
                        .extra_ms = order->snapshot || order->image ? SNAPSHOTS_TIMEOUT_MS : 0};
    const int result = sandboxes_create(task, provider, order, &call, report, error);
    cJSON_Delete(body);
    return result;
}

static int resume(struct task *task, struct sandbox *sandbox, struct error *error)
{
    cJSON *body = uplink_add(mem_require(cJSON_CreateObject()), sandbox_provider(sandbox));
    const int result =
        sandboxes_post(task, sandbox, &(struct call){.path = "/resume", .json = body}, error);
    cJSON_Delete(body);
    return result;
}

static char *welcome(const struct sandbox *sandbox)
{
    return local_host_notice(sandbox_id(sandbox));
}

const struct provider_kind local_kind = {
    .type = {.name = "local",
             .keys =
                 (const struct key[]){KEYS_OF_SANDBOXES, KEY("ca_file", form_file, ca_file), {0}},
             .own_size = sizeof(struct azure_settings),
             .can_lack_guest = true,
             .implied = {.name = "local", .has_sandboxes = local_host_has_sandboxes}},
    .traits = 1U << PROVIDER_IS_HERE,
    .address = address,
    .service = &service,
    .list = list,
    .look = sandboxes_look,
    .remove = sandboxes_remove,
    .shell = azure_shell,
    .dial = stream_dial,
    .making =
        &(const struct kind_making){.check = check, .prepare = unpacked_prepare, .create = create},
    .forking = &azure_forking,
    .sleeping = &(const struct kind_sleeping){.suspend = sandboxes_stop,
                                              .resume = resume,
                                              .keep_awake = sandboxes_keep_awake,
                                              .set_idle = sandboxes_set_idle},
    .policy = &azure_policy,
    .secrets = &azure_secrets,
    .images = &unpacked_images,
    .endpoints = &azure_endpoints,
    .advice = advice,
    .welcome = welcome,
};
