#include "client/sandbox/lifecycle.h"

#include "client/sandbox/declared.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/news.h"
#include "client/sandbox/order.h"
#include "client/sandbox/record.h"
#include "client/sandbox/secrets.h"
#include "client/sandbox/transition.h"

static int make_ready(struct task *task, struct sandbox *sandbox, const struct order *order,
                      struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel new"};
    const struct facts *facts = NULL;
    int result = order_record(task, order, sandbox, error);
    /* The reply to a create may echo a policy that did not take. */
    if (result == 0 && declared_exists(sandbox))
        result = gate_look(task, sandbox, error);
    return result < 0 ? result : facts_get(task, sandbox, &access, &facts, error);
}

static void welcome(const struct sandbox *sandbox)
{
    char *text = sandbox_kind(sandbox)->welcome ? sandbox_kind(sandbox)->welcome(sandbox) : NULL;
    if (text)
        client_notice(sandbox_client(sandbox), "%s: %s", sandbox_title(sandbox), text);
    free(text);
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

static int prepare(struct task *task, struct provider *provider, struct order *order,
                   struct error *error)
{
    const struct kind_making *making = provider_kind(provider)->making;
    if (!making->prepare || !order->plan->image)
        return 0;
    const int result = order_check_name_free(task, provider, order->plan->name, error);
    return result < 0 ? result : making->prepare(task, provider, order, error);
}

int lifecycle_create(struct task *task, struct provider *provider, const struct sandbox_plan *plan,
                     struct sandbox **sandbox, struct error *error)
{
    struct order order = {0};
    int result = lifecycle_check(provider, plan, error);
    if (result == 0)
        result = order_start(&order, provider, plan, error);
    if (result == 0)
        result = secrets_require(task, provider, &order.egress, error);
    if (result == 0)
        result = prepare(task, provider, &order, error);
    if (result == 0)
        result = order_place(task, provider, &order, sandbox, error);
    if (result == 0 && (result = make_ready(task, *sandbox, &order, error)) < 0)
        result = lifecycle_undo(task, *sandbox, result, error);
    if (result == 0)
        welcome(*sandbox);
    order_free(&order);
    return result;
}

int lifecycle_delete(struct task *task, struct sandbox *sandbox, struct error *error)
{
    int result = provider_require(sandbox->provider, PROVIDER_DELETE, error);
    if (result < 0)
        return result;
    result = sandbox_kind(sandbox)->remove(task, sandbox, error);
    if (result < 0)
        return error_prefix(error, result, "cannot delete %s", sandbox_title(sandbox));
    sandbox->listing = REMOVED;
    /* Where the settings name the sandboxes, one that is deleted is still listed, asleep. */
    if (provider_can(sandbox->provider, PROVIDER_CREATE) &&
        (result = transition_await_gone(task, sandbox, error)) == 0)
        record_forget(sandbox);
    news_send(sandbox);
    return result;
}
