#include "client/sandbox/transition.h"

#include "client/egress/declared.h"
#include "client/providers/azure/sandboxes.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/state.h"
#include "core/base/text.h"

#include <string.h>

enum {
    FIRST_POLL_MS = 50,
    LONGEST_POLL_MS = 1000,
    FRESH_MS = 500,
    FIRST_RESEND_MS = 1000, /* after an outcome that is unknown, the state may only be lagging */
    LAG_MS = 5000,          /* after one that was accepted, all the more */
    LONGEST_RESEND_MS = 16000,
    MOST_BLIND_LOOKS = 3,
};

struct journey {
    struct sandbox *sandbox;
    const char *goal;
    int64_t deadline;
    int64_t poll_ms;
    int64_t resend_ms;
    int64_t resend_at;
    uint32_t blind_looks;
    bool was_sent;
    struct error refusal;
};

static struct journey journey_start(struct sandbox *sandbox, const char *goal, int64_t deadline)
{
    return (struct journey){.sandbox = sandbox,
                            .goal = goal,
                            .deadline = deadline,
                            .poll_ms = FIRST_POLL_MS,
                            .resend_ms = FIRST_RESEND_MS};
}

int transition_check_alive(const struct sandbox *sandbox, struct error *error)
{
    const char *title = sandbox_title(sandbox);
    switch (sandbox_state(sandbox)) {
    case SANDBOX_GONE:
        return error_set(error, SANDBOX_IS_GONE, "%s no longer exists: see 'easel ls'", title);
    case SANDBOX_DELETING:
        return error_set(error, SANDBOX_IS_GONE, "%s is being deleted: make a new one", title);
    case SANDBOX_FAILED:
        return error_set(error, SANDBOX_IS_GONE,
                         "%s has failed: remove it with 'easel rm' and make a new one", title);
    default:
        return 0;
    }
}

/* Waits a little and looks again. Under way, a few looks may fail without ending the journey. */
static int journey_step(struct task *task, struct journey *journey, struct error *error)
{
    struct sandbox *sandbox = journey->sandbox;
    for (;;) {
        if (clock_ms() >= journey->deadline)
            return error_set(
                error, SANDBOX_UNREACHABLE, "%s did not %s within %d s: its state is %s%s%s%s",
                sandbox_title(sandbox), journey->goal, TRANSITION_MS / 1000,
                sandbox->report.state_word, journey->refusal.code ? ", and at last " : "",
                journey->refusal.code ? journey->refusal.text : "",
                strstr(journey->refusal.text, "try again") ? "" : "; try again");
        if (task_sleep(task, journey->poll_ms) < 0)
            return error_set(error, ECANCELED, "interrupted");
        journey->poll_ms = SMALLER(journey->poll_ms * 3 / 2, LONGEST_POLL_MS);
        const int result = gate_look(task, sandbox, error);
        journey->blind_looks = result < 0 ? journey->blind_looks + 1 : 0;
        if ((result != SANDBOX_UNSURE && result != SANDBOX_UNREACHABLE) ||
            journey->blind_looks == MOST_BLIND_LOOKS)
            return result;
    }
}

/* Fails only for a refusal that looking again cannot change. */
static int journey_send(struct task *task, struct journey *journey,
                        int (*send)(struct task *task, struct sandbox *sandbox,
                                    struct error *error),
                        struct error *error)
{
    if (clock_ms() < journey->resend_at)
        return 0;
    struct error refusal = {0};
    const int result = send(task, journey->sandbox, &refusal);
    journey->was_sent |= result == 0 || result == SANDBOX_UNSURE;
    journey->resend_at = clock_ms() + (result == 0 ? LAG_MS : journey->resend_ms);
    journey->resend_ms = SMALLER(journey->resend_ms * 2, LONGEST_RESEND_MS);
    if (result < 0)
        journey->refusal = refusal;
    if (result == 0 || result == SANDBOX_UNSURE || result == SANDBOX_UNREACHABLE ||
        result == SANDBOX_IS_GONE || result == -EALREADY)
        return 0;
    return error_set(error, sandbox_is_trouble(result) ? result : SANDBOX_UNREACHABLE,
                     "%s does not %s: %s", sandbox_title(journey->sandbox), journey->goal,
                     refusal.text);
}

static bool is_in(const struct sandbox *sandbox, enum sandbox_state state)
{
    return sandbox->heard_at > 0 && sandbox_state(sandbox) == state;
}

static int look_unless_fresh(struct task *task, struct sandbox *sandbox, struct error *error)
{
    const bool fresh = sandbox->heard_at > 0 && clock_ms() - sandbox->heard_at < FRESH_MS;
    return fresh ? 0 : gate_look(task, sandbox, error);
}

int transition_wake(struct task *task, struct sandbox *sandbox, int64_t deadline, bool *was_resumed,
                    struct error *error)
{
    struct journey journey = journey_start(sandbox, "wake", deadline);
    int result = look_unless_fresh(task, sandbox, error);
    while (result == 0 && !is_in(sandbox, SANDBOX_RUNNING)) {
        result = transition_check_alive(sandbox, error);
        if (result == 0 && is_in(sandbox, SANDBOX_SUSPENDED) &&
            (result = declared_check(sandbox, error)) == 0)
            result = journey_send(task, &journey, sandboxes_resume, error);
        if (result == 0 && !is_in(sandbox, SANDBOX_RUNNING))
            result = journey_step(task, &journey, error);
    }
    *was_resumed = journey.was_sent;
    return result;
}

int transition_suspend(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct journey journey = journey_start(sandbox, "suspend", clock_ms() + TRANSITION_MS);
    int result = look_unless_fresh(task, sandbox, error);
    bool was_stopping = false;
    while (result == 0 && !is_in(sandbox, SANDBOX_SUSPENDED)) {
        if (was_stopping && is_in(sandbox, SANDBOX_RUNNING))
            return 0; /* it stopped, and somebody has woken it between two looks */
        was_stopping |= journey.was_sent && is_in(sandbox, SANDBOX_SUSPENDING);
        const bool stop_failed = text_equals(sandbox->report.state_word, "StopFailed");
        result = transition_check_alive(sandbox, error);
        if (result == 0 && stop_failed && journey.was_sent && clock_ms() >= journey.resend_at)
            result = error_set(error, EIO, "%s failed to stop (StopFailed): try again",
                               sandbox_title(sandbox));
        if (result == 0 && (is_in(sandbox, SANDBOX_RUNNING) || stop_failed))
            result = journey_send(task, &journey, sandboxes_stop, error);
        if (result == 0)
            result = journey_step(task, &journey, error);
    }
    return result;
}

int transition_await_gone(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct journey journey = journey_start(sandbox, "go", clock_ms() + TRANSITION_MS);
    int result = gate_look(task, sandbox, error);
    while (result == 0 && !is_in(sandbox, SANDBOX_GONE))
        result = journey_step(task, &journey, error);
    return result;
}
