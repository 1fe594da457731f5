/* The one way in which a link connects: the first time, after a drop, and after a sleep. */
#include "client/link/link_internal.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/transition.h"
#include "core/base/text.h"

enum {
    GRACE_MS = 2000,     /* a drop shorter than this is shown to nobody */
    FIRST_ATTEMPTS = 3,  /* before a pipe that breaks at once counts as being offline */
    PAUSE_FIRST_MS = 50, /* doubling with each failure in a row */
    PAUSE_MAX_MS = 2000,
    SHORT_LIFE_MS = 1000, /* a guest that keeps hanging up must not use up the request budget */
    SHORT_LIVES_FREE = 30,
    STUCK_DIAL_MS = 8000, /* doubling each time, so that a slow path still gets through */
    STUCK_DOUBLINGS_MAX = 5,
    LOOK_SOON_MS = 2000, /* how often a sleeping sandbox is asked after, at first and later */
    LOOK_LATER_MS = 10000,
    SOON_LASTS_MS = 60000,
};

struct reconnect {
    struct link *link;
    struct task_group *attempt; /* the carrier's task, while there is one */
    struct access access;
    bool is_carrying;
    int result;
    struct error error;
    bool has_news; /* the gate has heard of the sandbox's state */
    uint32_t failures;
    uint32_t false_starts;
    uint32_t short_lives;
    uint32_t stuck_dials;
};

static void listen_for_news(struct task *task, void *argument)
{
    struct reconnect *reconnect = argument;
    while (gate_await_news(task, reconnect->link->sandbox, CLOCK_NEVER) == 0) {
        reconnect->has_news = true;
        condition_signal(&reconnect->link->changed);
    }
}

static bool is_asleep(const struct sandbox *sandbox)
{
    const enum sandbox_state state = sandbox_state(sandbox);
    return sandbox_state_is_asleep(state) || state == SANDBOX_STARTING;
}

static bool is_gone(const struct sandbox *sandbox)
{
    return sandbox_state_is_final(sandbox_state(sandbox));
}

static void carry(struct task *task, void *argument)
{
    struct reconnect *reconnect = argument;
    struct link *link = reconnect->link;
    reconnect->result = carrier_run(task, link, &reconnect->access, &reconnect->error);
    /* The stream of a sandbox that has just stopped may fail in any way. */
    const bool is_unexplained = link->state != LINK_UP &&
                                reconnect->access.intent != ACCESS_WAKES &&
                                !sandbox_is_trouble(reconnect->result) && !task_is_cancelled(task);
    if (is_unexplained && gate_look(task, link->sandbox, NULL) == 0 && is_asleep(link->sandbox))
        reconnect->result = SANDBOX_IS_ASLEEP;
    reconnect->is_carrying = false;
    condition_signal(&link->changed);
}

/* Every wait goes through here, so that the grace ends on time whatever else is going on. */
static int wait_for_change(struct task *task, struct reconnect *reconnect, int64_t deadline)
{
    struct link *link = reconnect->link;
    const bool in_grace = link->state == LINK_RECONNECTING;
    const int64_t grace_ends = in_grace ? link->state_since + GRACE_MS : CLOCK_NEVER;
    const int result = condition_wait(task, &link->changed, SMALLER(deadline, grace_ends));
    if (link->state == LINK_RECONNECTING && clock_ms() >= link->state_since + GRACE_MS)
        link_set_state(link, LINK_OFFLINE, &link->problem);
    return result == -ETIMEDOUT && clock_ms() < deadline ? 0 : result;
}

/* A suspend may leave the socket open and silent, and keys should wake it without that delay. */
static bool has_fallen_asleep(struct reconnect *reconnect)
{
    const bool has_news = reconnect->has_news;
    reconnect->has_news = false;
    return has_news && (is_asleep(reconnect->link->sandbox) || is_gone(reconnect->link->sandbox));
}

/* Returns how long the link was up, or -1 if it never was. */
static int64_t await_carrier(struct task *task, struct reconnect *reconnect)
{
    struct link *link = reconnect->link;
    const bool is_repeat = link->state != LINK_CONNECTING && link->session_id != 0;
    const int64_t stuck_at =
        is_repeat ? clock_ms() + (STUCK_DIAL_MS << reconnect->stuck_dials) : CLOCK_NEVER;
    int result = 0;
    while (reconnect->is_carrying && result == 0) {
        result = wait_for_change(task, reconnect, link->state == LINK_UP ? CLOCK_NEVER : stuck_at);
        if (link->state == LINK_UP && has_fallen_asleep(reconnect))
            break;
    }
    if (result == -ETIMEDOUT)
        reconnect->stuck_dials = SMALLER(reconnect->stuck_dials + 1, (uint32_t)STUCK_DOUBLINGS_MAX);
    task_group_close(task, reconnect->attempt);
    if (reconnect->result == -ECANCELED)
        error_format(&reconnect->error, SANDBOX_UNREACHABLE, "%s does not answer",
                     sandbox_title(link->sandbox));
    return link->state == LINK_UP ? clock_ms() - link->state_since : -1;
}

static int64_t attempt(struct task *task, struct reconnect *reconnect)
{
    struct link *link = reconnect->link;
    char *reason = mem_string(link->wake_reason);
    reconnect->access = (struct access){link->should_wake ? ACCESS_WAKES : ACCESS_QUIET, reason};
    reconnect->is_carrying = true;
    reconnect->has_news = false;
    reconnect->attempt = task_group_new(task_loop(task));
    task_group_spawn(reconnect->attempt, carry, reconnect);
    const int64_t lived_ms = await_carrier(task, reconnect);
    free(reason);
    return lived_ms;
}

/* Callers get the codes of client/sandbox/sandbox.h, and an error that names the sandbox. */
static struct error describe_failure(const struct reconnect *reconnect)
{
    struct error problem = reconnect->error;
    char *name = mem_format("%s: ", sandbox_title(reconnect->link->sandbox));
    const char *cause = reconnect->error.text;
    if (!sandbox_is_trouble(reconnect->result) || reconnect->result == SANDBOX_UNSURE)
        error_format(&problem, SANDBOX_UNREACHABLE, "no link to %s%s",
                     text_starts_with(cause, name) ? "" : name, cause);
    free(name);
    return problem;
}

static void give_up_guest(struct link *link, const struct error *why)
{
    const char *title = sandbox_title(link->sandbox);
    struct error problem;
    error_format(&problem, ENOTSUP, "%s has no guest: %s", title, why->text);
    link_set_state(link, LINK_NO_GUEST, &problem);
    if (provider_can(sandbox_provider(link->sandbox), PROVIDER_ENDPOINTS))
        client_notice(sandbox_client(link->sandbox), "%s; going on with the endpoints alone",
                      problem.text);
}

static void set_asleep(struct link *link)
{
    struct error problem;
    error_format(&problem, SANDBOX_IS_ASLEEP, "%s is suspended", sandbox_title(link->sandbox));
    link_set_state(link, LINK_ASLEEP, &problem);
}

static void set_gone(struct link *link)
{
    struct error problem;
    if (transition_check_alive(link->sandbox, &problem) == 0)
        error_format(&problem, SANDBOX_IS_GONE, "%s was deleted or has failed: see 'easel ls'",
                     sandbox_title(link->sandbox));
    link_set_state(link, LINK_GONE, &problem);
}

static void judge_drop(struct reconnect *reconnect, int64_t lived_ms)
{
    const struct error problem = describe_failure(reconnect);
    client_log(sandbox_client(reconnect->link->sandbox), "%s", problem.text);
    link_set_state(reconnect->link, LINK_RECONNECTING, &problem);
    reconnect->short_lives = lived_ms < SHORT_LIFE_MS ? reconnect->short_lives + 1 : 0;
    reconnect->failures = reconnect->result == -EBADMSG ? reconnect->failures + 1 : 0;
    reconnect->stuck_dials = 0;
}

/*
 * A shared connection that was dead when it was joined has not woken the sandbox, so the attempt
 * that was to do that is still owed.
 */
static bool try_waking_again(struct reconnect *reconnect)
{
    struct link *link = reconnect->link;
    if (link->unwelcomed_since == 0 || reconnect->access.intent != ACCESS_WAKES ||
        ++reconnect->false_starts >= FIRST_ATTEMPTS)
        return false;
    link_set_state(link, LINK_CONNECTING, NULL);
    link->should_wake = true;
    return true;
}

static void judge_failure(struct reconnect *reconnect)
{
    struct link *link = reconnect->link;
    const struct error problem = describe_failure(reconnect);
    const bool pipe_broke = !sandbox_is_trouble(reconnect->result);
    reconnect->failures++;
    if (reconnect->result == SANDBOX_IS_GONE || is_gone(link->sandbox))
        set_gone(link);
    else if (reconnect->result == SANDBOX_IS_ASLEEP)
        set_asleep(link);
    else if (link->state == LINK_RECONNECTING)
        link_set_state(link, LINK_RECONNECTING, &problem);
    else if (link->state != LINK_CONNECTING || !pipe_broke || reconnect->failures >= FIRST_ATTEMPTS)
        link_set_state(link, LINK_OFFLINE, &problem);
}

static void pause_after_failure(struct task *task, struct reconnect *reconnect)
{
    int64_t pause_ms = reconnect->failures ? PAUSE_FIRST_MS << SMALLER(reconnect->failures, 8U) : 0;
    if (reconnect->short_lives > SHORT_LIVES_FREE)
        pause_ms += (reconnect->short_lives - SHORT_LIVES_FREE) * 2;
    const int64_t deadline = clock_ms() + SMALLER(pause_ms, PAUSE_MAX_MS);
    while (pause_ms > 0 && wait_for_change(task, reconnect, deadline) == 0)
        continue;
}

static int64_t look_period(const struct link *link)
{
    const bool is_soon = clock_ms() - link->state_since < SOON_LASTS_MS;
    if (is_soon && !gate_polls_by_listing(link->sandbox))
        return LOOK_SOON_MS;
    return provider_poll_period(sandbox_provider(link->sandbox),
                                is_soon ? LOOK_SOON_MS : LOOK_LATER_MS);
}

/* Until a caller wants it awake, or somebody else has woken it. Asking is no activity. */
static void await_waking(struct task *task, struct reconnect *reconnect)
{
    struct link *link = reconnect->link;
    reconnect->failures = 0;
    while (link->state == LINK_ASLEEP && !task_is_cancelled(task)) {
        const int64_t period = look_period(link);
        const int64_t look_at = (clock_ms() / period + 1) * period;
        reconnect->has_news = false;
        while (link->state == LINK_ASLEEP && !reconnect->has_news &&
               wait_for_change(task, reconnect, look_at) == 0)
            continue;
        if (link->state != LINK_ASLEEP)
            return;
        struct error problem;
        const int result = gate_poll(task, link->sandbox, period / 2, &problem);
        if (result == SANDBOX_UNREACHABLE && link->state == LINK_ASLEEP)
            link_set_state(link, LINK_OFFLINE, &problem);
        else if (is_gone(link->sandbox))
            set_gone(link);
        else if (sandbox_state(link->sandbox) == SANDBOX_RUNNING)
            link_set_state(link, LINK_CONNECTING, NULL);
    }
}

void reconnect_run(struct task *task, void *argument)
{
    struct link *link = argument;
    struct reconnect reconnect = {.link = link};
    struct task_group *listening = task_group_new(task_loop(task));
    task_group_spawn(listening, listen_for_news, &reconnect);
    while (link->state != LINK_NO_GUEST && link->state != LINK_GONE) {
        const int64_t lived_ms = attempt(task, &reconnect);
        if (link->is_closing)
            break;
        if (reconnect.result == DIAL_NO_GUEST)
            give_up_guest(link, &reconnect.error);
        else if (lived_ms >= 0 && try_waking_again(&reconnect))
            continue;
        else if (lived_ms >= 0)
            judge_drop(&reconnect, lived_ms);
        else
            judge_failure(&reconnect);

        if (link->state == LINK_ASLEEP)
            await_waking(task, &reconnect);
        else
            pause_after_failure(task, &reconnect);
    }
    task_group_close(task, listening);
}
