#include "client/link/watcher.h"

#include "client/link/link_internal.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/kind.h"
#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/link/services.h"

#include <sys/stat.h>

enum { PERIOD_MIN_MS = 200, PERIOD_MAX_MS = 60000, RECONSIDER_MS = 2000, SHORT_COMMAND_MS = 1000 };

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

/* A file whose time is the message. Without a folder for it the path names nothing. */
static char *kept_path(const struct sandbox *sandbox)
{
    char *directory = NULL;
    sandbox_directory(sandbox, PLACE_RUNTIME, &directory, NULL);
    char *path = directory ? path_join(directory, "kept-awake") : mem_string("");
    free(directory);
    return path;
}

void watcher_note_kept(struct sandbox *sandbox)
{
    char *path = kept_path(sandbox);
    file_touch(path);
    free(path);
}

int64_t watcher_kept_at(struct sandbox *sandbox)
{
    char *path = kept_path(sandbox);
    struct stat status = {0};
    stat(path, &status);
    free(path);
    const int64_t now = clock_wall_ms();
    const int64_t kept = clock_ms_of(status.st_mtim);
    return clock_ms() - (kept <= now ? now - kept : now);
}

void watcher_keep_awake(struct task *task, struct sandbox *sandbox)
{
    const struct kind_sleeping *sleeping = sandbox_kind(sandbox)->sleeping;
    watcher_note_kept(sandbox);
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

/* Rounds go by the clock, so that one wake-up serves all sandboxes. */
static int64_t until_next(int64_t period_ms)
{
    return period_ms - clock_ms() % period_ms;
}

/* One that is quiet needs a call only so that the service does not suspend it before we would. */
static bool needs_keeping(struct sandbox *sandbox, int64_t interval, int64_t quiet_ms)
{
    const int64_t period = watcher_period_ms(sandbox);
    const int64_t unkept_ms = clock_ms() - watcher_kept_at(sandbox);
    if (sandbox_report(sandbox)->deadline > 0)
        return true;
    return unkept_ms > quiet_ms + period / 2 ||
           (unkept_ms > quiet_ms - period && unkept_ms >= interval - 2 * period);
}

/* Sets `*pause_ms` to when the next round is due. */
static int make_round(struct task *task, const struct watcher *watcher, int64_t *pause_ms)
{
    struct sandbox *sandbox = watcher->sandbox;
    hold_expire(task, sandbox);
    const int64_t interval = hold_own_interval_ms(sandbox);
    if (interval == 0)
        gate_poll(task, sandbox, watcher_period_ms(sandbox) * 3 / 4, NULL);
    *pause_ms = until_next(watcher_period_ms(sandbox));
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
        if (needs_keeping(sandbox, interval, quiet_ms))
            watcher_keep_awake(task, sandbox);
        *pause_ms = SMALLER(until_next(watcher_period_ms(sandbox)),
                            LARGER(interval - quiet_ms, PERIOD_MIN_MS));
    }
    return 0;
}

/* False once the channel has ended. Any report may bring the sandbox's deadline nearer. */
static bool await_round(struct task *task, const struct watcher *watcher, int64_t pause_ms)
{
    for (int64_t due = clock_ms() + pause_ms; clock_ms() < due;) {
        const bool has_deadline = sandbox_report(watcher->sandbox)->deadline > 0;
        const int64_t until =
            has_deadline ? SMALLER(due, clock_ms() + until_next(RECONSIDER_MS)) : due;
        if (channel_await_end(task, watcher->channel, until) != -ETIMEDOUT)
            return false;
        due = SMALLER(due, clock_ms() + watcher_period_ms(watcher->sandbox));
    }
    return true;
}

/*
 * A short command needs no watching, and makes do with what came with a shared connection, which
 * may be a minute old. The first round is early, since the service's clock has been running.
 */
static void watch_while_up(struct task *task, struct watcher *watcher)
{
    struct sandbox *sandbox = watcher->sandbox;
    const int64_t believed = hold_own_interval_ms(sandbox);
    const int64_t wait_ms = SMALLER(watcher_period_ms(sandbox) / 2, (int64_t)SHORT_COMMAND_MS);
    if (link_await_change(task, watcher->link, LINK_UP, clock_ms() + wait_ms) != -ETIMEDOUT ||
        link_state(watcher->link) != LINK_UP ||
        link_open(task, watcher->link, &quietly, SERVICE_WATCH, WIRE_NORMAL, NULL,
                  &watcher->channel, NULL) < 0)
        return;
    channel_set_outage_limit(watcher->channel, 0);
    if (watcher->link->has_joined)
        gate_poll(task, sandbox, wait_ms, NULL);
    hold_learn_interval(task, sandbox);
    int64_t pause_ms =
        hold_own_interval_ms(sandbox) == believed ? watcher_period_ms(sandbox) / 2 - wait_ms : 0;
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
