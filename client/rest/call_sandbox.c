/* call_sandbox: a call into a sandbox, which may turn out to be asleep or gone. */
#include "client/rest/call.h"

#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"
#include "client/sandbox/transition.h"
#include "core/base/text.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 2000,
    SURE_ROUNDS = 3,
    STREAM_LAG_MS = 10000, /* behind the state; past it, the service probably has no stream */
};

static int enter(struct task *task, struct sandbox *sandbox, const struct access *access,
                 const struct call *call, struct error *error)
{
    const bool only_reads = text_equals(call->method, "GET") && !call->socket;
    int result = only_reads ? 0 : gate_review_egress(task, sandbox, error);
    if (result == 0)
        result = gate_pass(task, sandbox, access, error);
    return result == SANDBOX_BAD_EGRESS && only_reads && sandbox_state(sandbox) == SANDBOX_RUNNING
               ? 0
               : result;
}

/*
 * A refused upgrade has no body, "not running" may come under any code, and a 404 may be anybody's:
 * the state then tells.
 */
static int settle_doubt(struct task *task, struct sandbox *sandbox, const struct call *call,
                        int64_t sent_at, int result, struct error *error)
{
    const bool is_missing =
        result == SANDBOX_IS_GONE || (result == -ENOENT && call->kind == ERROR_NO_ROUTE);
    const bool is_vague = is_missing || (result == -EINVAL && call->kind == ERROR_WRONG_STATE);
    if (!is_vague && !(call->socket && call->status >= 400 && !sandbox_is_trouble(result)))
        return result;
    if (gate_look(task, sandbox, NULL) < 0)
        return is_missing ? error_prefix(error, SANDBOX_UNREACHABLE, "no sure answer") : result;
    if (sandbox_state(sandbox) == SANDBOX_GONE)
        return SANDBOX_IS_GONE;
    /* Another caller may have woken it since. A new one can run before its stream is served. */
    return sandbox_state(sandbox) != SANDBOX_RUNNING || sandbox->seen_stopped_at > sent_at ||
                   result == SANDBOX_IS_GONE || (is_vague && call->socket) ||
                   (is_vague && !is_missing && sandbox->report.guess != SANDBOX_UNKNOWN)
               ? SANDBOX_IS_ASLEEP
               : result;
}

static int64_t timeout_for(const struct sandbox *sandbox, const struct call *call)
{
    const int64_t timeout = sandbox_settings(sandbox)->timeout_ms;
    return call->socket ? SMALLER(timeout, STREAM_LAG_MS) : timeout;
}

int call_sandbox(struct task *task, struct sandbox *sandbox, const struct access *access,
                 struct call *call, struct error *error)
{
    call->sandbox = sandbox;
    if (access->intent == ACCESS_PREFETCH)
        call->budget = BUDGET_SPARE;
    int64_t deadline = CLOCK_NEVER;
    for (int64_t round = 0, pause = 0;; round++) {
        int result = enter(task, sandbox, access, call, error);
        if (result < 0)
            return result;
        const int64_t sent_at = clock_ms();
        deadline = SMALLER(deadline, sent_at + timeout_for(sandbox, call));
        result = call_send(task, sandbox_provider(sandbox), call, error);
        result = settle_doubt(task, sandbox, call, sent_at, result, error);
        if (result == SANDBOX_IS_GONE)
            return transition_check_alive(sandbox, error);
        if (result != SANDBOX_IS_ASLEEP)
            return result < 0 ? error_prefix(error, result, "%s", sandbox_title(sandbox)) : 0;
        registry_settle(sandbox, false);
        registry_doubt(sandbox);
        const bool is_hopeless = call->is_sent_once && sandbox_state(sandbox) == SANDBOX_RUNNING;
        if (is_hopeless || (round >= SURE_ROUNDS && clock_ms() >= deadline))
            return error_prefix(error, SANDBOX_UNREACHABLE,
                                "%s is reported running but takes no calls",
                                sandbox_title(sandbox));
        if (task_sleep(task, pause) < 0)
            return error_set(error, ECANCELED, "interrupted");
        pause = SMALLER(LARGER(pause * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    }
}
