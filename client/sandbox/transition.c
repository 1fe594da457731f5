#include "client/sandbox/transition.h"

#include "client/sandbox/declared.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"

enum {
    FIRST_POLL_MS = 50,
    LONGEST_POLL_MS = 1000,
    FRESH_MS = 500,
    FIRST_RESEND_MS = 1000, /* after an outcome that is unknown, the state may only be lagging */
    LAG_MS = 5000,          /* after one that was accepted, all the more */
    LONGEST_RESEND_MS = 16000,
    MOST_BLIND_LOOKS = 3,
};

struct transition {
    struct sandbox *sandbox;
    const char *goal;
    int64_t deadline;
    int64_t poll_ms;
    int64_t resend_ms;
    int64_t resend_at;
    uint32_t blind_looks;
    bool was_sent;
    bool was_reset; /* stopped, so that it can be resumed */
    struct error refusal;
};

static struct transition transition_start(struct sandbox *sandbox, const char *goal,
                                          int64_t deadline)
{
    return (struct transition){.sandbox = sandbox,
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

/* Waits a little and looks again. Under way, a few looks may fail without ending the transition. */
static int transition_step(struct task *task, struct transition *transition, struct error *error)
{
    struct sandbox *sandbox = transition->sandbox;
    for (;;) {
        if (clock_ms() >= transition->deadline)
            return error_set(
                error, SANDBOX_UNREACHABLE, "%s did not %s within %d s: its state is %s%s%s%s",
                sandbox_title(sandbox), transition->goal, TRANSITION_MS / 1000,
                sandbox->report.state_word, transition->refusal.code ? ", and at last " : "",
                transition->refusal.code ? transition->refusal.text : "",
                transition->refusal.kind == ERROR_PASSING ? "" : "; try again");
        if (task_sleep(task, transition->poll_ms) < 0)
            return error_set(error, ECANCELED, "interrupted");
        transition->poll_ms = SMALLER(transition->poll_ms * 3 / 2, LONGEST_POLL_MS);
        const int result = gate_look(task, sandbox, error);
        transition->blind_looks = result < 0 ? transition->blind_looks + 1 : 0;
        if ((result != SANDBOX_UNSURE && result != SANDBOX_UNREACHABLE) ||
            transition->blind_looks == MOST_BLIND_LOOKS)
            return result;
    }
}

/* Fails only for a refusal that looking again cannot change. */
static int transition_send(struct task *task, struct transition *transition,
                           int (*send)(struct task *task, struct sandbox *sandbox,
                                       struct error *error),
                           struct error *error)
{
    if (clock_ms() < transition->resend_at)
        return 0;
    struct error refusal = {0};
    const int result = send(task, transition->sandbox, &refusal);
    transition->was_sent |= result == 0 || result == SANDBOX_UNSURE;
    transition->resend_at = clock_ms() + (result == 0 ? LAG_MS : transition->resend_ms);
    transition->resend_ms = SMALLER(transition->resend_ms * 2, LONGEST_RESEND_MS);
    if (result < 0 || transition->refusal.kind == ERROR_WRONG_STATE)
        transition->refusal = refusal;
    if (result == 0 || result == SANDBOX_UNSURE || result == SANDBOX_UNREACHABLE ||
        result == SANDBOX_IS_GONE || refusal.kind == ERROR_WRONG_STATE)
        return 0;
    return error_set(error, sandbox_is_trouble(result) ? result : SANDBOX_UNREACHABLE,
                     "%s does not %s: %s", sandbox_title(transition->sandbox), transition->goal,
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

bool transition_is_untested(const struct sandbox *sandbox)
{
    return sandbox->report.guess != SANDBOX_UNKNOWN && sandbox->finding == FOUND_NOTHING;
}

/* The state is still a guess after what was sent, which was refused or has had its time. */
static bool was_in_vain(const struct transition *transition)
{
    return transition->sandbox->heard_at > 0 &&
           transition->sandbox->report.guess != SANDBOX_UNKNOWN &&
           (transition->refusal.kind == ERROR_WRONG_STATE ||
            (transition->was_sent && clock_ms() >= transition->resend_at));
}

/* One that does not resume is taken to run. If it has refused calls too, it is stopped first. */
static int settle_guess(struct task *task, struct transition *transition, struct error *error)
{
    struct sandbox *sandbox = transition->sandbox;
    if (sandbox->finding != FOUND_STOPPED || transition->refusal.kind != ERROR_WRONG_STATE) {
        registry_settle(sandbox, true);
        return 0;
    }
    if (transition->was_reset)
        return error_set(error, SANDBOX_UNREACHABLE,
                         "%s is stuck in the state %s, and neither runs, stops nor resumes: try "
                         "again later, or remove it with 'easel rm'",
                         sandbox_title(sandbox), sandbox->report.state_word);
    *transition = transition_start(sandbox, transition->goal, transition->deadline);
    transition->was_reset = true;
    sandbox_kind(sandbox)->sleeping->suspend(task, sandbox, NULL);
    return 0;
}

static bool is_awake(const struct sandbox *sandbox)
{
    return is_in(sandbox, SANDBOX_RUNNING) && !transition_is_untested(sandbox);
}

static int urge_awake(struct task *task, struct transition *transition, struct error *error)
{
    struct sandbox *sandbox = transition->sandbox;
    if (was_in_vain(transition))
        return settle_guess(task, transition, error);
    if (!is_in(sandbox, SANDBOX_SUSPENDED) && !is_in(sandbox, SANDBOX_RUNNING))
        return 0;
    const int result = declared_check(sandbox, error);
    return result < 0
               ? result
               : transition_send(task, transition, sandbox_kind(sandbox)->sleeping->resume, error);
}

int transition_wake(struct task *task, struct sandbox *sandbox, int64_t deadline, bool *was_resumed,
                    struct error *error)
{
    struct transition transition = transition_start(sandbox, "wake", deadline);
    int result = look_unless_fresh(task, sandbox, error);
    while (result == 0 && !is_awake(sandbox)) {
        result = transition_check_alive(sandbox, error);
        if (result == 0)
            result = urge_awake(task, &transition, error);
        if (result == 0 && !is_awake(sandbox))
            result = transition_step(task, &transition, error);
    }
    *was_resumed = transition.was_sent;
    return result;
}

/* A word that may mean "suspended" does so once a stop has led to it, or has changed nothing. */
static bool has_stopped(const struct transition *transition, bool was_running)
{
    struct sandbox *sandbox = transition->sandbox;
    if (sandbox->heard_at > 0 && sandbox->report.guess == SANDBOX_SUSPENDED &&
        ((was_running && transition->was_sent) || was_in_vain(transition))) {
        registry_settle(sandbox, false);
        return true;
    }
    return sandbox->heard_at > 0 && sandbox_is_surely_suspended(sandbox);
}

int transition_suspend(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct transition transition = transition_start(sandbox, "suspend", clock_ms() + TRANSITION_MS);
    int result = look_unless_fresh(task, sandbox, error);
    const bool was_running = sandbox->report.guess != SANDBOX_SUSPENDED;
    bool was_stopping = false;
    while (result == 0 && !has_stopped(&transition, was_running)) {
        const bool is_guess = sandbox->report.guess != SANDBOX_UNKNOWN;
        if (was_stopping && !is_guess && is_in(sandbox, SANDBOX_RUNNING))
            return 0; /* it stopped, and somebody has woken it between two looks */
        was_stopping |= transition.was_sent && is_in(sandbox, SANDBOX_SUSPENDING);
        result = transition_check_alive(sandbox, error);
        if (result == 0 && was_in_vain(&transition))
            result = error_set(error, EIO,
                               "%s failed to stop (%s): try again, or remove it with 'easel rm'",
                               sandbox_title(sandbox), sandbox->report.state_word);
        if (result == 0 && (is_in(sandbox, SANDBOX_RUNNING) || is_guess))
            result =
                transition_send(task, &transition, sandbox_kind(sandbox)->sleeping->suspend, error);
        if (result == 0)
            result = transition_step(task, &transition, error);
    }
    return result;
}

int transition_await_gone(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct transition transition = transition_start(sandbox, "go", clock_ms() + TRANSITION_MS);
    int result = gate_look(task, sandbox, error);
    while (result == 0 && !is_in(sandbox, SANDBOX_GONE))
        result = transition_step(task, &transition, error);
    return result;
}
