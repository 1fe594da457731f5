#include "cli/term/target.h"

#include "cli/context.h"
#include "client/link/link.h"

int target_find(struct task *task, struct invocation *call, bool needs_name, struct target *target,
                struct error *error)
{
    const char *operand = invocation_operand(call, 0);
    const char *colon = strchrnul(operand, ':');
    if (colon == operand || (needs_name && !*colon))
        return invocation_misuse(call, error,
                                 "'%s' names no terminal: write NAME:TERM, as `easel term ls` "
                                 "shows them",
                                 operand);
    if (*colon && !term_name_is_valid(colon + 1))
        return invocation_misuse(call, error, "'%s': " TERM_NAME_RULE, colon + 1);
    target->name = *colon ? mem_string(colon + 1) : NULL;
    char *name = mem_copy(operand, (size_t)(colon - operand));
    int result = context_sandbox_for(task, call, CONTEXT_USING, name, &target->sandbox, error);
    free(name);
    return result;
}

int target_fail(const struct target *target, int code, const char *problem, struct error *error)
{
    return error_set(error, code, "%s%s%s: %s", sandbox_title(target->sandbox),
                     target->name ? ":" : "", target->name ? target->name : "", problem);
}

void target_progress(struct target *target)
{
    target->deadline = clock_ms() + sandbox_settings(target->sandbox)->timeout_ms;
}

int target_await(struct task *task, struct target *target, struct error *error)
{
    enum terminal_state state = terminal_state(target->terminal);
    if (state == TERMINAL_GONE || state == TERMINAL_OFFLINE)
        return target_fail(target, state == TERMINAL_GONE ? ESRCH : ENOTCONN,
                           terminal_problem(target->terminal), error);
    int result = clock_ms() < target->deadline
                     ? condition_wait(task, &target->changed, target->deadline)
                     : -ETIMEDOUT;
    if (result == -ETIMEDOUT)
        return target_fail(target, result,
                           state == TERMINAL_SLEEPING ? "the sandbox was suspended meanwhile"
                                                      : "the sandbox does not answer",
                           error);
    return result < 0 ? error_set(error, result, "interrupted") : 0;
}

static void note_change(void *context)
{
    struct target *target = context;
    const enum terminal_state state = terminal_state(target->terminal);
    if (target->found == TERMINAL_CONNECTING &&
        (state == TERMINAL_LIVE || state == TERMINAL_EXITED))
        target->found = state;
    condition_signal(&target->changed);
}

static int start_opening(struct task *task, struct target *target, struct terminal_options options,
                         struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel term"};
    int result = link_await(task, link_of(target->sandbox), &access, error);
    if (result == -ENOTSUP)
        return target_fail(target, result,
                           "terminals outlive their screen only with the guest, which is off or "
                           "cannot run there; use `easel attach` or `easel exec`",
                           error);
    if (result < 0)
        return result;
    options.name = target->name;
    options.wakes = true;
    options.changed = note_change;
    options.context = target;
    target->terminal = terminal_open(target->sandbox, &options);
    target_progress(target);
    return 0;
}

int target_open(struct task *task, struct target *target, struct terminal_options options,
                struct error *error)
{
    int result = start_opening(task, target, options, error);
    while (result == 0 && target->found == TERMINAL_CONNECTING)
        result = target_await(task, target, error);
    target_progress(target);
    return result;
}

int target_attach(struct task *task, struct invocation *call, struct target *target,
                  struct error *error)
{
    int result = target_find(task, call, true, target, error);
    if (result < 0)
        return result;
    return target_open(task, target, (struct terminal_options){.opening = TERMINAL_ATTACH}, error);
}

int target_attach_eagerly(struct task *task, struct invocation *call, struct target *target,
                          struct error *error)
{
    const struct terminal_options options = {.opening = TERMINAL_ATTACH, .is_eager = true};
    const int result = target_find(task, call, true, target, error);
    return result < 0 ? result : start_opening(task, target, options, error);
}

void target_close(struct task *task, struct target *target)
{
    terminal_close(task, target->terminal);
    free(target->name);
}
