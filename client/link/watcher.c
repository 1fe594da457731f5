#include "client/link/watcher.h"

#include "client/link/link.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/kind.h"
#include "core/base/pack.h"
#include "core/link/services.h"

enum { PERIOD_MIN_MS = 200, PERIOD_MAX_MS = 60000, RECONSIDER_MS = 2000 };

static const struct access quietly = {.intent = ACCESS_QUIET};

struct watcher {
    struct sandbox *sandbox;
    struct link *link;
    struct channel *channel;
    int64_t awake_since; /* the guest's clock ran on while it slept, and that was not quiet time */
};

int64_t watcher_period_ms(const struct sandbox *sandbox)
{
    const int64_t interval = hold_own_interval_ms(sandbox);
    const int64_t deadline = sandbox_report(sandbox)->deadline;
    int64_t period = interval > 0 ? SMALLER(interval / 3, PERIOD_MAX_MS) : PERIOD_MAX_MS;
    if (deadline > clock_ms())
        period = SMALLER(period, (deadline - clock_ms()) / 3);
    return LARGER(period, PERIOD_MIN_MS);
}

void watcher_keep_awake(struct task *task, struct sandbox *sandbox)
{
    const struct kind_sleeping *sleeping = sandbox_kind(sandbox)->sleeping;
    if (sleeping)
        sleeping->keep_awake(task, sandbox);
}

static int ask_quiet(struct task *task, const struct watcher *watcher, int64_t interval,
                     int64_t *quiet_ms)
{
    struct buf message = {0};
    pack_number(&message, (uint64_t)interval);
    channel_post(watcher->channel, message.data, message.length);
    const int result = channel_receive(task, watcher->channel, &message, CLOCK_NEVER, NULL);
    struct unpack in = unpack_start(message.data, message.length);
    const int64_t reported = (int64_t)unpack_at_most(&in, INT64_MAX);
    *quiet_ms = SMALLER(reported, clock_ms() - watcher->awake_since);
    buf_free(&message);
    return result;
}

/* The policy is read again first: it may have been changed, or turned off, from elsewhere. */
static void suspend_unless_wanted(struct task *task, const struct watcher *watcher,
                                  int64_t interval)
{
    struct sandbox *sandbox = watcher->sandbox;
    int64_t quiet_ms = 0;
    if (hold_end(sandbox) > clock_wall_ms() || gate_look(task, sandbox, NULL) < 0 ||
        sandbox_state(sandbox) != SANDBOX_RUNNING || hold_own_interval_ms(sandbox) != interval ||
        ask_quiet(task, watcher, interval, &quiet_ms) < 0 || quiet_ms < interval)
        return;
    client_log(sandbox_client(sandbox), "suspending %s, which is quiet", sandbox_title(sandbox));
    gate_suspend(task, sandbox, NULL);
}

/* Sets `*pause_ms` to when the next round is due. */
static int make_round(struct task *task, const struct watcher *watcher, int64_t *pause_ms)
{
    struct sandbox *sandbox = watcher->sandbox;
    hold_expire(task, sandbox);
    const int64_t interval = hold_own_interval_ms(sandbox);
    if (interval == 0)
        gate_look(task, sandbox, NULL);
    *pause_ms = watcher_period_ms(sandbox);
    if (interval == 0 || hold_end(sandbox) > 0) {
        watcher_keep_awake(task, sandbox);
        return 0;
    }
    int64_t quiet_ms = 0;
    const int result = ask_quiet(task, watcher, interval, &quiet_ms);
    if (result < 0)
        return result;
    if (quiet_ms >= interval) {
        suspend_unless_wanted(task, watcher, interval);
    } else {
        watcher_keep_awake(task, sandbox);
        *pause_ms = SMALLER(watcher_period_ms(sandbox), LARGER(interval - quiet_ms, PERIOD_MIN_MS));
    }
    return 0;
}

/* False once the channel has ended. Any report may bring the sandbox's deadline nearer. */
static bool await_round(struct task *task, const struct watcher *watcher, int64_t pause_ms)
{
    for (int64_t due = clock_ms() + pause_ms; clock_ms() < due;) {
        const bool has_deadline = sandbox_report(watcher->sandbox)->deadline > 0;
        const int64_t until = has_deadline ? SMALLER(due, clock_ms() + RECONSIDER_MS) : due;
        if (channel_await_end(task, watcher->channel, until) != -ETIMEDOUT)
            return false;
        due = SMALLER(due, clock_ms() + watcher_period_ms(watcher->sandbox));
    }
    return true;
}

/* The first round is early, since the service's clock may have been running for a while. */
static void watch_while_up(struct task *task, struct watcher *watcher)
{
    if (link_open(task, watcher->link, &quietly, SERVICE_WATCH, WIRE_NORMAL, NULL,
                  &watcher->channel, NULL) < 0)
        return;
    channel_set_patience(watcher->channel, 0);
    hold_learn_interval(task, watcher->sandbox);
    int64_t pause_ms = watcher_period_ms(watcher->sandbox) / 2;
    while (await_round(task, watcher, pause_ms) && make_round(task, watcher, &pause_ms) == 0)
        continue;
    channel_close(watcher->channel);
}

void watcher_run(struct task *task, void *sandbox)
{
    struct watcher watcher = {.sandbox = sandbox, .link = link_of(sandbox)};
    while (!task_is_cancelled(task)) {
        const enum link_state state = link_state(watcher.link);
        if (state != LINK_UP) {
            link_await_change(task, watcher.link, state, CLOCK_NEVER);
            continue;
        }
        watcher.awake_since = clock_ms();
        watch_while_up(task, &watcher);
        /* A guest that refuses to be watched is not asked again at once. */
        link_await_change(task, watcher.link, LINK_UP, clock_ms() + watcher_period_ms(sandbox));
    }
}
