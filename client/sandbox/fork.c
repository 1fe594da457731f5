/* lifecycle_fork: a snapshot, a sandbox made from it, and the end of what that has inherited. */
#include "client/sandbox/declared.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/order.h"
#include "client/sandbox/reset_identity_script.h"
#include "core/base/text.h"

static const struct access waking = {ACCESS_WAKES, "easel fork"};

static int reset_identity_as(struct task *task, struct sandbox *fork, bool as_root,
                             struct error *error)
{
    struct buf script = {0};
    buf_append_text(&script, "mark=" SANDBOX_VARIABLE " root=");
    text_append_shell_word(&script, sandbox_settings(fork)->root);
    buf_printf(&script, "\n%s", reset_identity_script);
    const struct shell_call call = {
        .script = buf_text(&script), .as_root = as_root, .repeatable = true};
    struct shell_result answer;
    int result = shell_run(task, fork, &waking, &call, &answer, error);
    if (result == 0 && answer.status != 0)
        result = error_set(error, EIO, "status %d: %.200s", answer.status,
                           text_trim(buf_text(&answer.errors)));
    shell_result_free(&answer);
    buf_free(&script);
    return result < 0 ? error_prefix(error, result, "cannot end what the fork has inherited") : 0;
}

/* Root may lack the right to look into the user's processes, and the user into root's. */
static int reset_identity(struct task *task, struct sandbox *fork, struct error *error)
{
    const struct facts *facts = NULL;
    int result = reset_identity_as(task, fork, false, error);
    if (result == 0)
        result = facts_get(task, fork, &waking, &facts, error);
    return result == 0 && facts->uid != 0 ? reset_identity_as(task, fork, true, error) : result;
}

static int make_its_own(struct task *task, struct sandbox *fork, const struct order *order,
                        struct error *error)
{
    const struct kind_forking *forking = sandbox_kind(fork)->forking;
    int result = order_record(task, order, fork, error);
    if (result == 0)
        result = gate_look(task, fork, error);
    if (result == 0 && forking->inherit)
        result = forking->inherit(task, fork, order, error);
    return result < 0 ? result : reset_identity(task, fork, error);
}

static void drop_snapshot(struct task *task, const struct order *order)
{
    struct error error;
    task_shield(task);
    if (sandbox_kind(order->parent)->forking->drop_snapshot(task, order, &error) < 0)
        client_notice(sandbox_client(order->parent), "the snapshot %s is left over: %s",
                      order->snapshot ? order->snapshot : "of this fork", error.text);
    task_unshield(task);
}

static int fork_by_order(struct task *task, struct order *order, struct sandbox **fork,
                         struct error *error)
{
    struct sandbox *parent = order->parent;
    /* An interrupt would leave a snapshot that nobody knows of. */
    task_shield(task);
    int result = sandbox_kind(parent)->forking->snapshot(task, order, error);
    task_unshield(task);
    const bool may_exist = result == 0 || result == SANDBOX_UNSURE;
    if (result < 0)
        result = error_prefix(error, result, "cannot take a snapshot of %s", sandbox_title(parent));
    if (result == 0)
        result = order_place(task, sandbox_provider(parent), order, fork, error);
    if (result == 0 && (result = make_its_own(task, *fork, order, error)) < 0)
        result = lifecycle_undo(task, *fork, result, error);
    if (may_exist)
        drop_snapshot(task, order);
    return result;
}

/* Its policies are read once it runs: one that is asleep may not report them. */
static int ready_parent(struct task *task, struct sandbox *parent, const char *name,
                        struct error *error)
{
    struct provider *provider = sandbox_provider(parent);
    int result = provider_require(provider, PROVIDER_FORK, error);
    if (result == 0)
        result = lifecycle_check_name(name, error);
    if (result == 0)
        result = order_check_name_free(task, provider, name, error);
    if (result == 0)
        result = gate_pass(task, parent, &waking, error);
    if (result == 0)
        result = gate_look(task, parent, error);
    if (result == 0)
        result = gate_pass(task, parent, &waking, error);
    if (result == 0)
        sandbox_kind(parent)->sleeping->keep_awake(task, parent);
    return result;
}

int lifecycle_fork(struct task *task, struct sandbox *parent, const char *name,
                   struct sandbox **sandbox, struct error *error)
{
    struct declaration declaration = {0};
    struct order order = {0};
    int result = ready_parent(task, parent, name, error);
    if (result == 0)
        result = declared_load(parent, &declaration, error);
    const struct sandbox_plan plan = {
        .name = name,
        .sets_idle = true,
        .idle_seconds = hold_own_interval_ms(parent) / 1000,
        .egress = declaration.wider ? declaration.wider : declaration.hosts,
        .injections = declaration.injections,
    };
    if (result == 0)
        result = order_start(&order, sandbox_provider(parent), &plan, error);
    order.parent = parent;
    if (result == 0)
        result = fork_by_order(task, &order, sandbox, error);
    order_free(&order);
    declared_free(&declaration);
    return result;
}
