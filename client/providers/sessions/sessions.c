#include "client/providers/sessions/sessions.h"

#include "client/link/dial.h"
#include "client/link/link.h"
#include "client/providers/azure/entra.h"
#include "client/providers/azure/settings.h"
#include "client/providers/azure/token.h"
#include "client/rest/call.h"
#include "client/sandbox/gate.h"
#include "core/base/pack.h"
#include "core/base/text.h"
#include "core/link/link_request.h"
#include "core/link/services.h"
#include "core/net/websocket_pipe.h"

#include <string.h>

#define SESSIONS_WARNING "a session's disk does not outlive it: copy or push what you want to keep"

enum {
    ALLOCATION_MS = 45000,
    SETTLING_MS = 300, /* a stopped session's socket may close before the pool forgets it */
    DYING_MS = 60000,
    SAFE_LENGTH = 4,
};

struct pool_settings {
    struct azure_settings azure;
    struct strings identifiers;
    int64_t idle_ms; /* 0: off */
};

static const struct key keys[] = {
    AZURE_KEYS_OF_ACCESS,
    OWN_KEY("identifiers", form_words, struct pool_settings, identifiers),
    OWN_KEY("idle", form_duration_or_off, struct pool_settings, idle_ms),
    {0},
};

static const struct pool_settings *pool_of(const struct provider *provider)
{
    return provider_settings(provider)->own;
}

static void start_settings(struct provider_settings *settings)
{
    azure_start_access(settings, "2025-02-02-preview", "Azure ContainerApps Session Executor");
    ((struct pool_settings *)settings->own)->idle_ms = INT64_C(3600) * 1000;
}

static int finish_settings(struct provider_settings *settings, struct error *error)
{
    const struct pool_settings *pool = settings->own;
    return settings->endpoint ? keys_require(pool->identifiers.count > 0, "identifiers", error)
                              : keys_require(false, "endpoint", error);
}

static char *address(const struct provider_settings *settings)
{
    return mem_string(settings->endpoint);
}

static const struct service service = {
    .find_destination = entra_find_destination,
    .finish_url = entra_add_version,
    .bad_token_status = 403,
    .judge = entra_judge,
    .explain_denial = entra_explain_denial,
    .note_forbidden = token_unshare,
};

/* What this process knows of the container behind an identifier. */
struct container {
    char etag[128];
    int64_t goodbye_at; /* when its gateway said that it exits; 0 if it has not */
    bool was_dialled;
};

static void *open_container(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(struct container);
}

static struct container *container_of(struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {open_container, sandbox_part_free};
    return sandbox_part(sandbox, &kind);
}

/* What a pool takes is documented in two ways, so it is left to judge, and this is the safe part.
 */
static int explain_refusal(const char *identifier, const struct call *call, int code,
                           struct error *error)
{
    const bool is_doubtful = strlen(identifier) < SAFE_LENGTH || strpbrk(identifier, "_.");
    if (code != -EINVAL || call->status != 400 || !is_doubtful)
        return code;
    return error_prefix(error, code,
                        "the identifier '%s' is refused (use %d or more letters, digits or '-')",
                        identifier, SAFE_LENGTH);
}

/* SANDBOX_IS_GONE where the identifier has no session. Management calls allocate none. */
static int manage(struct task *task, struct provider *provider, const char *verb,
                  const char *identifier, cJSON **reply, struct error *error)
{
    char *path = mem_format("/.management/%s?identifier=%s", verb, identifier);
    cJSON *empty = cJSON_CreateObject();
    struct call call = {
        .method = "POST", .path = path, .json = empty, .repeatable = true, .budget = BUDGET_VITAL};
    const int result = call_send(task, provider, &call, error);
    *reply = call.reply;
    cJSON_Delete(empty);
    free(path);
    return result == -ENOENT ? SANDBOX_IS_GONE : explain_refusal(identifier, &call, result, error);
}

/* The pool may go on listing a container that has said goodbye; a dial would allocate a new one. */
static bool is_dying(struct sandbox *sandbox, const char *etag)
{
    struct container *container = container_of(sandbox);
    char brief[sizeof(container->etag)];
    text_shorten(brief, sizeof(brief), etag ? etag : "");
    if (*container->etag && !text_equals(brief, container->etag))
        container->goodbye_at = 0;
    text_shorten(container->etag, sizeof(container->etag), brief);
    return container->goodbye_at > 0 && clock_ms() - container->goodbye_at < DYING_MS;
}

static int describe(struct task *task, struct provider *provider, const char *identifier,
                    struct report *report, struct error *error)
{
    cJSON *session = NULL;
    const int result = manage(task, provider, "getSession", identifier, &session, error);
    struct sandbox *known = provider_sandbox_by_id(provider, identifier);
    const bool runs = result == 0 && !(known && is_dying(known, json_text(session, "etag")));
    report_name(report, identifier, runs ? SANDBOX_RUNNING : SANDBOX_SUSPENDED);
    cJSON_Delete(session);
    return result == SANDBOX_IS_GONE ? 0 : result;
}

static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    const struct strings *identifiers = &pool_of(provider)->identifiers;
    int result = 0;
    for (size_t i = 0; i < identifiers->count && result == 0; i++)
        result = describe(task, provider, identifiers->items[i], reports_add(reports), error);
    return result;
}

static int look(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error)
{
    struct provider *provider = sandbox_provider(sandbox);
    if (strings_contain(&pool_of(provider)->identifiers, sandbox_id(sandbox)))
        return describe(task, provider, sandbox_id(sandbox), report, error);
    return error_set(error, SANDBOX_UNREACHABLE, "it is not among the identifiers in the settings");
}

static int stop(struct task *task, struct sandbox *sandbox, struct error *error)
{
    cJSON *reply = NULL;
    const int result =
        manage(task, sandbox_provider(sandbox), "stopSession", sandbox_id(sandbox), &reply, error);
    cJSON_Delete(reply);
    return result == SANDBOX_IS_GONE ? 0 : result;
}

static int request_link(struct task *task, struct sandbox *sandbox, bool allocates,
                        struct dialled *dialled, struct error *error)
{
    const struct provider_settings *settings = sandbox_settings(sandbox);
    /* The one version with which an upgrade is known to pass. */
    char *path = mem_format("/?identifier=%s&api-version=2024-02-02-preview", sandbox_id(sandbox));
    struct websocket *socket = NULL;
    struct call call = {.method = "GET",
                        .path = path,
                        .socket = &socket,
                        .repeatable = allocates,
                        .budget = BUDGET_VITAL,
                        .extra_ms = allocates ? ALLOCATION_MS : 0};
    const int result = call_send(task, sandbox_provider(sandbox), &call, error);
    free(path);
    if (result < 0)
        return error_prefix(error, result, "%s%s", sandbox_title(sandbox),
                            call.status == 429 ? ": its pool is full" : "");
    struct buf message = {0};
    link_request_pack(&message,
                      &(struct link_request){(char *)sandbox_id(sandbox), settings->root,
                                             pool_of(sandbox_provider(sandbox))->idle_ms});
    websocket_send(socket, message.data, message.length, false);
    buf_free(&message);
    dialled->pipe = websocket_pipe(socket, &container_of(sandbox)->goodbye_at);
    return dial_await_hello(task, sandbox, dialled, error);
}

static int dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    struct container *container = container_of(sandbox);
    if (container->was_dialled && access->intent != ACCESS_WAKES)
        task_sleep(task, SETTLING_MS);
    container->was_dialled = true;
    int result = gate_look(task, sandbox, error);
    if (result == 0)
        result = gate_pass(task, sandbox, access, error);
    if (result < 0)
        return result;
    const bool allocates = sandbox_state(sandbox) != SANDBOX_RUNNING;
    if (allocates)
        client_notice(sandbox_client(sandbox),
                      "%s starts as a new, empty session; " SESSIONS_WARNING,
                      sandbox_title(sandbox));
    result = request_link(task, sandbox, allocates, dialled, error);
    if (result == 0 && allocates) {
        container->goodbye_at = 0;
        gate_note_woken(task, sandbox, access);
    }
    return result;
}

/* The gateway decides when its container is idle. */
static int hold(struct task *task, struct sandbox *sandbox, int64_t *milliseconds,
                struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel hold"};
    struct buf message = {0};
    pack_number(&message, (uint64_t)LARGER(*milliseconds, 1));
    struct channel *channel = NULL;
    int result = link_open(task, link_of(sandbox), &access, SERVICE_HOLD, WIRE_NORMAL, &message,
                           &channel, error);
    if (result == 0) {
        const int64_t deadline = clock_ms() + sandbox_settings(sandbox)->timeout_ms;
        result = channel_receive(task, channel, &message, deadline, error);
    }
    channel_close(channel);
    buf_free(&message);
    return result == -EPIPE ? 0 : result;
}

const struct provider_kind sessions_kind = {
    .type = {.name = "azure-sessions",
             .keys = keys,
             .own_size = sizeof(struct pool_settings),
             .start = start_settings,
             .finish = finish_settings},
    .traits = 1U << PROVIDER_IS_FORGETFUL | 1U << PROVIDER_HAS_GATEWAY,
    .caution = SESSIONS_WARNING,
    .address = address,
    .service = &service,
    .list = list,
    .look = look,
    .remove = stop,
    .hold = hold,
    .dial = dial,
    .check_login = entra_check_login,
};
