#include "client/rest/call.h"

#include "client/rest/attempt.h"
#include "client/rest/budget.h"
#include "client/sandbox/internal.h"
#include "core/base/random.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 4000,
    MOST_UNKNOWNS = 8,
    MOST_UNREACHABLES = 3, /* so that without a network a call fails in under a second */
};

struct course {
    int64_t deadline;
    uint32_t tries;
    uint32_t unknowns;
    uint32_t unreachables;
    uint32_t timeouts;
    char *refused_token;
    bool must_refresh;
};

/* What may be sent again gets half the time at first, so that a dead connection leaves a chance. */
static int64_t timeout_for(const struct provider *provider, const struct call *call,
                           const struct course *course)
{
    const bool is_first_of_two =
        call->repeatable && call->budget != BUDGET_SPARE && !course->timeouts;
    return provider->settings->timeout_ms / (is_first_of_two ? 2 : 1) + call->extra_ms;
}

static int try_once(struct task *task, struct provider *provider, struct call *call,
                    struct course *course, struct attempt *attempt, struct error *error)
{
    const struct service *service = provider_kind(provider)->service;
    const int64_t started = clock_ms();
    const char *refused = course->must_refresh ? course->refused_token : NULL;
    *attempt = (struct attempt){.timeout_ms = timeout_for(provider, call, course),
                                .fresh_connection = course->timeouts > 0,
                                .outcome = OUTCOME_REFUSED};
    struct destination *destination = &attempt->destination;
    int result = service->find_destination(task, provider, refused, destination, error);
    if (result == 0)
        result = budget_spend(task, provider, call->budget, error);
    course->deadline += clock_ms() - started;
    call->status = 0;
    call->kind = ERROR_PLAIN;
    const int64_t sent = clock_ms();
    if (result == 0)
        result = attempt_send(task, provider, call, attempt, error);
    /* A long transfer that was cut had been making progress, which the deadline does not count. */
    if (attempt->outcome == OUTCOME_UNKNOWN && !attempt->timed_out && (call->source || call->sink))
        course->deadline += clock_ms() - sent;
    const bool is_refused =
        call->status == 401 || (call->status && call->status == service->bad_token_status);
    course->must_refresh = is_refused && !course->refused_token;
    if (is_refused)
        attempt->outcome = OUTCOME_REFUSED;
    if (course->must_refresh) {
        course->refused_token = mem_string(destination->token);
        attempt->outcome = OUTCOME_NOT_YET;
    }
    free(destination->token);
    free(destination->prefix);
    free(destination->endpoint);
    return result;
}

/* How long to pause before the next attempt; negative if there is to be none. */
static int64_t next_pause(const struct call *call, struct course *course,
                          const struct attempt *attempt, int result)
{
    if (attempt->outcome == OUTCOME_REFUSED || result == SANDBOX_IS_ASLEEP)
        return -1;
    if (course->must_refresh)
        return 0;
    if (call->budget == BUDGET_SPARE || call->is_sent_once)
        return -1;
    if (attempt->outcome == OUTCOME_UNKNOWN &&
        (!call->repeatable || ++course->unknowns == MOST_UNKNOWNS))
        return -1;
    if (attempt->timed_out)
        return ++course->timeouts == 1 ? 0 : -1;
    if (attempt->outcome == OUTCOME_NOT_YET && call->status == 0 &&
        ++course->unreachables == MOST_UNREACHABLES)
        return -1;
    const int64_t longest = SMALLER(FIRST_PAUSE_MS << SMALLER(course->tries, 8), LONGEST_PAUSE_MS);
    course->tries++;
    const int64_t pause = attempt->retry_after_ms > 0
                              ? attempt->retry_after_ms
                              : longest / 2 + (int64_t)(random_u64() % (uint64_t)(longest / 2));
    return clock_ms() + pause < course->deadline ? pause : -1;
}

int call_send(struct task *task, struct provider *provider, struct call *call, struct error *error)
{
    struct course course = {.deadline = clock_ms() + provider->settings->timeout_ms};
    int result = 0;
    call->status = 0;
    for (;;) {
        struct attempt attempt;
        result = try_once(task, provider, call, &course, &attempt, error);
        if (call->status == 429)
            budget_throttle(provider, SMALLER(attempt.retry_after_ms, 60000) + LONGEST_PAUSE_MS);
        const int64_t pause = result == 0 ? -1 : next_pause(call, &course, &attempt, result);
        if (pause < 0)
            break;
        if (task_sleep(task, pause) < 0) {
            result = error_set(error, ECANCELED, "interrupted");
            break;
        }
    }
    const struct service *service = provider_kind(provider)->service;
    if (result == SANDBOX_NO_ENTRY && call->status == 403 && service->note_forbidden)
        service->note_forbidden(provider);
    free(course.refused_token);
    return result;
}
