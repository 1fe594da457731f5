#include "client/sandbox/lifecycle.h"

#include "client/egress/declared.h"
#include "client/providers/azure/plan.h"
#include "client/providers/azure/sandboxes.h"
#include "client/providers/local/local_host.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/news.h"
#include "client/sandbox/record.h"
#include "client/sandbox/registry.h"
#include "client/sandbox/secrets.h"
#include "client/sandbox/state.h"
#include "client/sandbox/transition.h"
#include "client/sandbox/trust.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/task/lock.h"

#include <string.h>

enum {
    MOST_CREATES = 3,
    SEARCHES = 4, /* for a create whose answer was lost: it takes a second or so to be listed */
    FIRST_SEARCH_PAUSE_MS = 250,
};

/* Held from the check of the name to the create, so that two commands cannot both take it. */
static int lock_names(struct task *task, struct provider *provider, int *fd, struct error *error)
{
    char *path = provider_path(provider, PLACE_RUNTIME, "create.lock");
    int result = provider_make_directory(provider, PLACE_RUNTIME, error);
    if (result == 0)
        result = lock_acquire(task, path, clock_ms() + TRANSITION_MS, fd, error);
    free(path);
    return result;
}

static int check_name_free(struct task *task, struct provider *provider, const char *name,
                           struct error *error)
{
    const int result = provider_refresh(task, provider, error);
    const struct sandbox *other = NULL;
    for (size_t i = 0; result == 0 && (other = provider_sandbox(provider, i)); i++) {
        if (text_equals(other->report.label, name) || text_equals(sandbox_id(other), name))
            return error_set(error, EEXIST,
                             "a sandbox '%s' already exists in provider %s: choose another name, "
                             "or remove it with 'easel rm'",
                             name, provider_name(provider));
    }
    return result;
}

/* ENOENT: the service, asked several times, has none. */
static int find_by_nonce(struct task *task, struct provider *provider, const char *nonce,
                         struct sandbox **sandbox, struct error *error)
{
    for (uint32_t search = 0; search < SEARCHES; search++) {
        task_sleep(task, search > 0 ? FIRST_SEARCH_PAUSE_MS << search : 0);
        if (provider_refresh(task, provider, NULL) < 0)
            break;
        for (size_t i = 0; (*sandbox = provider_sandbox(provider, i)); i++) {
            if (text_equals((*sandbox)->report.nonce, nonce))
                return 0;
        }
        if (search + 1 == SEARCHES)
            return -ENOENT;
    }
    return error_prefix(error, SANDBOX_UNSURE, "it may have been made: see 'easel ls'");
}

static int send_create(struct task *task, struct provider *provider,
                       const struct sandbox_plan *plan, const char *nonce, struct sandbox **sandbox,
                       struct error *error)
{
    struct strings values = {0};
    for (size_t i = 0; i < plan->environment.count; i++)
        strings_add(&values, strchr(plan->environment.items[i], '=') + 1);
    cJSON *body = plan_body(provider, plan, nonce);
    struct report report = {0};
    int result = sandboxes_create(task, provider, body, &values, &report, error);
    if (result == 0 && provider_sandbox_by_id(provider, report.id) &&
        !text_equals(report.nonce, nonce))
        result = error_set(error, SANDBOX_UNSURE, "the service answered with an older sandbox");
    if (result == 0 && !(*sandbox = registry_observe(provider, &report, registry_now())))
        result = error_set(error, EOVERFLOW, "the provider has too many sandboxes");
    report_free(&report);
    cJSON_Delete(body);
    strings_free(&values);
    return result;
}

/* It is sent again only after an answer came: one that timed out may still be at work. */
static int create_once(struct task *task, struct provider *provider,
                       const struct sandbox_plan *plan, struct sandbox **sandbox,
                       struct error *error)
{
    char nonce[33];
    random_hex(nonce, sizeof(nonce));
    for (uint32_t sent = 1;; sent++) {
        const int64_t started = clock_ms();
        int result = send_create(task, provider, plan, nonce, sandbox, error);
        if (result != SANDBOX_UNSURE)
            return result;
        const bool timed_out = clock_ms() - started >= provider->settings->timeout_ms;
        result = find_by_nonce(task, provider, nonce, sandbox, error);
        if (result != -ENOENT)
            return result;
        if (timed_out || sent == MOST_CREATES)
            return error_prefix(error, SANDBOX_UNSURE, "none is listed so far, so try again");
    }
}

static int make_ready(struct task *task, struct sandbox *sandbox, const struct sandbox_plan *plan,
                      struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel new"};
    const struct facts *facts = NULL;
    int result = declared_store(task, sandbox, plan->egress, &plan->injections, error);
    if (result == 0 && plan->trusted)
        result = trust_set(task, sandbox, true, error);
    /* The reply to a create may echo a policy that did not take. */
    if (result == 0 && declared_exists(sandbox))
        result = gate_look(task, sandbox, error);
    return result < 0 ? result : facts_get(task, sandbox, &access, &facts, error);
}

static void pass_on_notice(const struct sandbox *sandbox)
{
    char *notice = sandbox_settings(sandbox)->type == PROVIDER_LOCAL
                       ? local_host_notice(sandbox_id(sandbox))
                       : NULL;
    if (notice)
        client_notice(sandbox_client(sandbox), "%s: %s", sandbox_title(sandbox), notice);
    free(notice);
}

int lifecycle_undo(struct task *task, struct sandbox *sandbox, int code, struct error *error)
{
    task_shield(task);
    const bool deleted = lifecycle_delete(task, sandbox, NULL) == 0;
    task_unshield(task);
    if (deleted)
        return error_prefix(error, code, "the new sandbox was deleted again");
    return error_prefix(error, code, "remove the half-made sandbox with 'easel rm %s'",
                        sandbox_id(sandbox));
}

int lifecycle_create(struct task *task, struct provider *provider, const struct sandbox_plan *plan,
                     struct sandbox **sandbox, struct error *error)
{
    int lock = -1;
    int result = provider_require(provider, PROVIDER_CREATE, error);
    if (result == 0)
        result = lifecycle_check(provider, plan, error);
    if (result == 0)
        result = secrets_require(task, provider, &plan->injections, error);
    if (result == 0)
        result = lock_names(task, provider, &lock, error);
    if (result == 0)
        result = check_name_free(task, provider, plan->name, error);
    if (result == 0) {
        /* Once it is sent its outcome must be learnt, or an interrupt would leave a sandbox. */
        task_shield(task);
        if ((result = create_once(task, provider, plan, sandbox, error)) < 0)
            result = error_prefix(error, result, "cannot make %s", plan->name);
        task_unshield(task);
    }
    file_close(&lock);
    if (result < 0)
        return result;
    result = make_ready(task, *sandbox, plan, error);
    if (result < 0)
        return lifecycle_undo(task, *sandbox, result, error);
    pass_on_notice(*sandbox);
    return 0;
}

int lifecycle_delete(struct task *task, struct sandbox *sandbox, struct error *error)
{
    int result = provider_require(sandbox->provider, PROVIDER_DELETE, error);
    if (result < 0)
        return result;
    result = sandbox->provider->kind->remove(task, sandbox, error);
    if (result < 0)
        return error_prefix(error, result, "cannot delete %s", sandbox_title(sandbox));
    /* Where the settings name the sandboxes, one that is deleted is still listed, asleep. */
    if (provider_can(sandbox->provider, PROVIDER_CREATE) &&
        (result = transition_await_gone(task, sandbox, error)) == 0)
        record_forget(sandbox);
    news_send(sandbox);
    return result;
}
