#include "client/link/share/upstream.h"

#include "client/link/dial.h"
#include "client/link/watcher.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/kind.h"
#include "client/sandbox/news.h"
#include "core/link/services.h"
#include "core/link/session.h"

enum {
    LINGER_MS = 60000,
    REVIEW_AFTER_MS = UPSTREAM_REPORT_LASTS_MS - 5000,
    REVIEW_AGAIN_MS = 10000, /* after one that failed */
    DOUBT_AFTER_MS = 1500,   /* of silence after a join: a suspend may leave the socket open */
    STUCK_DIAL_MS = 7000,
    BEAT_FOR_EACH_MS = 500, /* so that heartbeats wake the process twice a second, however many */
    BEAT_MAX_MS = 30000,
};

static const struct access quietly = {.intent = ACCESS_QUIET};

struct upstream {
    struct upstreams *upstreams;
    struct list_link in_connected;
    struct sandbox *sandbox;
    struct task_group *carrier;
    struct task_group *monitors;
    enum { UPSTREAM_DOWN, UPSTREAM_DIALLING, UPSTREAM_UP, UPSTREAM_ENDING } state;
    struct condition changed;
    struct error failure; /* of the last dial; its code is 0 if askers are to try another */
    struct session *session;
    uint64_t machine;
    struct access access;
    size_t waiting;
    size_t joined;
    int64_t dialled_at;
    int64_t joined_at; /* 0 once the guest has been heard since */
    int64_t left_at;
    int64_t used_at; /* of the first use that the service has not heard of; or 0 */
};

/* One that nobody uses is silent, in case the service takes its traffic for activity. */
static void set_heartbeats(struct upstreams *upstreams)
{
    const int64_t wanted = (int64_t)upstreams->connected.count * BEAT_FOR_EACH_MS;
    const int64_t period = SMALLER(LARGER(wanted, WIRE_HEARTBEAT_MS), BEAT_MAX_MS);
    LIST_EACH (upstream, &upstreams->connected, struct upstream, in_connected) {
        if (upstream->session)
            wire_set_heartbeat(session_wire(upstream->session), upstream->joined > 0 ? period : 0);
    }
}

static void cut(struct upstream *upstream)
{
    if (upstream->state != UPSTREAM_DOWN)
        upstream->state = UPSTREAM_ENDING;
    task_group_cancel(upstream->carrier);
}

static bool has_stopped(const struct sandbox *sandbox)
{
    return sandbox_state(sandbox) != SANDBOX_RUNNING && sandbox_state(sandbox) != SANDBOX_UNKNOWN;
}

static void cut_when_stopped(struct task *task, void *argument)
{
    struct upstream *upstream = argument;
    while (!has_stopped(upstream->sandbox)) {
        if (gate_await_news(task, upstream->sandbox, CLOCK_NEVER) < 0)
            return;
    }
    cut(upstream);
}

static void review_egress(struct task *task, void *argument)
{
    struct upstream *upstream = argument;
    struct sandbox *sandbox = upstream->sandbox;
    for (;;) {
        const int64_t due = gate_heard_at(sandbox) + REVIEW_AFTER_MS;
        if (task_sleep_until(task, due > clock_ms() ? due : clock_ms() + REVIEW_AGAIN_MS) < 0)
            return;
        gate_poll(task, sandbox, REVIEW_AFTER_MS - REVIEW_AGAIN_MS, NULL);
        if (gate_pass(task, sandbox, &quietly, NULL) == SANDBOX_BAD_EGRESS)
            cut(upstream);
    }
}

static void doubt_silence(struct task *task, void *argument)
{
    struct upstream *upstream = argument;
    while (!task_is_cancelled(task)) {
        const int64_t joined_at = upstream->joined_at;
        if (joined_at == 0) {
            condition_wait(task, &upstream->changed, CLOCK_NEVER);
            continue;
        }
        upstream->joined_at = 0;
        if (task_sleep_until(task, joined_at + DOUBT_AFTER_MS) == 0 &&
            wire_heard_at(session_wire(upstream->session)) < joined_at)
            gate_look(task, upstream->sandbox, NULL);
    }
}

/*
 * A command on a connection that is up makes no call, and may be over before its own watcher looks.
 * It must count as activity all the same.
 */
static int64_t use_report_due_at(struct upstream *upstream)
{
    const int64_t interval = upstream->used_at ? hold_own_interval_ms(upstream->sandbox) : 0;
    const int64_t kept_at = interval ? watcher_kept_at(upstream->sandbox) : CLOCK_NEVER;
    if (kept_at > upstream->used_at) {
        upstream->used_at = 0;
        return CLOCK_NEVER;
    }
    const int64_t period = watcher_period_ms(upstream->sandbox);
    return SMALLER(upstream->used_at + period, kept_at + interval - period);
}

static void report_use_and_linger(struct task *task, void *argument)
{
    struct upstream *upstream = argument;
    while (!task_is_cancelled(task)) {
        const int64_t report_at = use_report_due_at(upstream);
        const int64_t interval = hold_own_interval_ms(upstream->sandbox);
        const int64_t linger_ms = interval > 0 ? SMALLER(interval, LINGER_MS) : LINGER_MS;
        const int64_t end_at = upstream->joined > 0 ? CLOCK_NEVER : upstream->left_at + linger_ms;
        if (clock_ms() >= report_at) {
            upstream->used_at = 0;
            watcher_keep_awake(task, upstream->sandbox);
        } else if (clock_ms() >= end_at) {
            cut(upstream);
            return;
        } else {
            condition_wait(task, &upstream->changed, SMALLER(report_at, end_at));
        }
    }
}

static void set_up(struct upstream *upstream)
{
    if (upstream->state != UPSTREAM_DIALLING)
        return;
    upstream->state = UPSTREAM_UP;
    upstream->left_at = clock_ms();
    upstream->used_at = upstream->joined_at = 0;
    watcher_note_kept(upstream->sandbox);
    condition_signal(&upstream->changed);
    task_group_spawn(upstream->monitors, report_use_and_linger, upstream);
    if (provider_can(sandbox_provider(upstream->sandbox), PROVIDER_SUSPEND)) {
        task_group_spawn(upstream->monitors, cut_when_stopped, upstream);
        task_group_spawn(upstream->monitors, review_egress, upstream);
        task_group_spawn(upstream->monitors, doubt_silence, upstream);
    }
}

/* The welcome is waited for only where askers need to know the machine. */
static int greet(struct task *task, struct upstream *upstream, struct dialled *dialled,
                 struct error *error)
{
    struct buf opening = {0};
    dial_put_opening(upstream->sandbox, &(struct opening){.session = OPENING_SHARED}, &opening);
    int result = session_attach(upstream->session, dialled->pipe, 0, &opening, error);
    buf_free(&opening);
    upstream->machine = 0;
    if (result == 0 && !provider_has(sandbox_provider(upstream->sandbox), PROVIDER_IS_FORGETFUL))
        set_up(upstream);
    struct welcome welcome = {0};
    if (result == 0)
        result = dial_await_welcome(task, dialled, &welcome, error);
    upstream->machine = welcome.machine;
    if (result == 0)
        set_up(upstream);
    return result;
}

static void carry(struct task *task, void *argument)
{
    struct upstream *upstream = argument;
    struct dialled dialled = {0};
    struct error error = {0};
    struct client *client = sandbox_client(upstream->sandbox);
    upstream->monitors = task_group_new(task_loop(task));
    upstream->session = session_new(task_loop(task), WIRE_CLIENT, client_heartbeat(client));
    wire_set_unpaced(session_wire(upstream->session));
    set_heartbeats(upstream->upstreams);
    int result = sandbox_kind(upstream->sandbox)
                     ->dial(task, upstream->sandbox, &upstream->access, &dialled, &error);
    if (result == 0)
        result = greet(task, upstream, &dialled, &error);
    if (result == 0)
        session_read(task, upstream->session, &dialled.input, NULL);

    upstream->failure = error;
    const bool counts =
        upstream->state == UPSTREAM_DIALLING && upstream->access.intent != ACCESS_PRESUMES;
    upstream->failure.code = counts ? result : 0;
    upstream->state = UPSTREAM_ENDING;
    task_group_close(task, upstream->monitors);
    session_detach(task, upstream->session);
    dial_hang_up(task, &dialled);
    session_free(upstream->session);
    upstream->session = NULL;
    upstream->state = UPSTREAM_DOWN;
    list_remove(&upstream->upstreams->connected, &upstream->in_connected);
    set_heartbeats(upstream->upstreams);
    condition_signal(&upstream->changed);
    condition_signal(&upstream->upstreams->changed);
}

static void *open_upstream(struct sandbox *sandbox)
{
    news_subscribe(sandbox); /* first, so that it is closed after the tasks that use it */
    struct upstream *upstream = MEM_NEW(struct upstream);
    upstream->sandbox = sandbox;
    upstream->carrier = task_group_new(client_loop(sandbox_client(sandbox)));
    return upstream;
}

static void close_upstream(struct task *task, void *part)
{
    struct upstream *upstream = part;
    task_group_close(task, upstream->carrier);
    free(upstream);
}

struct upstream *upstream_of(struct upstreams *upstreams, struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {open_upstream, close_upstream};
    struct upstream *upstream = sandbox_part(sandbox, &kind);
    upstream->upstreams = upstreams;
    return upstream;
}

bool upstreams_has(const struct upstreams *upstreams, const struct sandbox *sandbox)
{
    LIST_EACH (upstream, &upstreams->connected, struct upstream, in_connected) {
        if (upstream->sandbox == sandbox)
            return upstream->state == UPSTREAM_UP;
    }
    return false;
}

uint64_t upstream_machine(const struct upstream *upstream)
{
    return upstream->machine;
}

static void start_dial(struct upstream *upstream, enum access_intent intent)
{
    upstream->state = UPSTREAM_DIALLING;
    upstream->dialled_at = clock_ms();
    upstream->access.intent = intent;
    list_append(&upstream->upstreams->connected, &upstream->in_connected);
    task_group_spawn(upstream->carrier, carry, upstream);
}

void upstream_prepare(struct upstream *upstream)
{
    if (upstream->state == UPSTREAM_DOWN && gate_may_presume(upstream->sandbox))
        start_dial(upstream, ACCESS_PRESUMES);
}

/* An asker that gives up on a dial that is stuck gets the others a new one too. */
static int await_up(struct task *task, struct upstream *upstream, bool is_use, struct error *error)
{
    int result = 0;
    /* Askers wake it themselves. Where nothing sleeps, a dial may still care who is asking. */
    const bool sleeps = provider_can(sandbox_provider(upstream->sandbox), PROVIDER_SUSPEND);
    upstream->waiting++;
    while (result == 0 && upstream->state != UPSTREAM_UP) {
        if (upstream->state == UPSTREAM_DOWN)
            start_dial(upstream, is_use && !sleeps ? ACCESS_WAKES : ACCESS_QUIET);
        if (condition_wait(task, &upstream->changed, CLOCK_NEVER) < 0)
            result = error_set(error, ECANCELED, "interrupted");
        else if (upstream->state == UPSTREAM_DOWN && upstream->failure.code < 0)
            result = error_from(error, &upstream->failure);
    }
    upstream->waiting--;
    if (upstream->state == UPSTREAM_DIALLING &&
        (upstream->waiting == 0 || clock_ms() - upstream->dialled_at >= STUCK_DIAL_MS))
        cut(upstream);
    return result;
}

int upstream_join(struct task *task, struct upstream *upstream, bool is_use,
                  struct channel **channel, struct error *error)
{
    const bool was_up = upstream->state == UPSTREAM_UP;
    int result = await_up(task, upstream, is_use, error);
    if (result == 0)
        result = session_open(upstream->session, SERVICE_PIPE, WIRE_BULK, channel, error);
    if (result < 0)
        return result;
    upstream->joined++;
    if (was_up)
        upstream->joined_at = clock_ms();
    if (was_up && is_use && upstream->used_at == 0)
        upstream->used_at = clock_ms();
    set_heartbeats(upstream->upstreams);
    condition_signal(&upstream->changed);
    return 0;
}

void upstream_leave(struct upstream *upstream, struct channel *channel)
{
    channel_close(channel);
    upstream->joined--;
    upstream->left_at = clock_ms();
    set_heartbeats(upstream->upstreams);
    condition_signal(&upstream->changed);
}
