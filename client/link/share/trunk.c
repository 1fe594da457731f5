#include "client/link/share/trunk.h"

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
    REVIEW_AFTER_MS = TRUNK_REPORT_LASTS_MS - 5000,
    REVIEW_AGAIN_MS = 10000, /* after one that failed */
    DOUBT_AFTER_MS = 1500,   /* of silence after a join: a suspend may leave the socket open */
    STUCK_DIAL_MS = 7000,
    BEAT_FOR_EACH_MS = 500, /* so that heartbeats wake the process twice a second, however many */
    BEAT_MAX_MS = 30000,
};

static const struct access quietly = {.intent = ACCESS_QUIET};

struct trunk {
    struct trunks *trunks;
    struct list_link in_connected;
    struct sandbox *sandbox;
    struct task_group *carrier;
    struct task_group *minders;
    enum { TRUNK_DOWN, TRUNK_DIALLING, TRUNK_UP, TRUNK_ENDING } state;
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
static void set_heartbeats(struct trunks *trunks)
{
    const int64_t wanted = (int64_t)trunks->connected.count * BEAT_FOR_EACH_MS;
    const int64_t period = SMALLER(LARGER(wanted, WIRE_HEARTBEAT_MS), BEAT_MAX_MS);
    LIST_EACH (trunk, &trunks->connected, struct trunk, in_connected) {
        if (trunk->session)
            wire_set_heartbeat(session_wire(trunk->session), trunk->joined > 0 ? period : 0);
    }
}

static void cut(struct trunk *trunk)
{
    if (trunk->state != TRUNK_DOWN)
        trunk->state = TRUNK_ENDING;
    task_group_cancel(trunk->carrier);
}

static bool has_stopped(const struct sandbox *sandbox)
{
    return sandbox_state(sandbox) != SANDBOX_RUNNING && sandbox_state(sandbox) != SANDBOX_UNKNOWN;
}

static void cut_when_stopped(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    while (!has_stopped(trunk->sandbox)) {
        if (gate_await_news(task, trunk->sandbox, CLOCK_NEVER) < 0)
            return;
    }
    cut(trunk);
}

static void review_egress(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    struct sandbox *sandbox = trunk->sandbox;
    for (;;) {
        const int64_t due = gate_heard_at(sandbox) + REVIEW_AFTER_MS;
        if (task_sleep_until(task, due > clock_ms() ? due : clock_ms() + REVIEW_AGAIN_MS) < 0)
            return;
        gate_poll(task, sandbox, REVIEW_AFTER_MS - REVIEW_AGAIN_MS, NULL);
        if (gate_pass(task, sandbox, &quietly, NULL) == SANDBOX_BAD_EGRESS)
            cut(trunk);
    }
}

static void doubt_silence(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    while (!task_is_cancelled(task)) {
        const int64_t joined_at = trunk->joined_at;
        if (joined_at == 0) {
            condition_wait(task, &trunk->changed, CLOCK_NEVER);
            continue;
        }
        trunk->joined_at = 0;
        if (task_sleep_until(task, joined_at + DOUBT_AFTER_MS) == 0 &&
            wire_heard_at(session_wire(trunk->session)) < joined_at)
            gate_look(task, trunk->sandbox, NULL);
    }
}

/*
 * A command on a connection that is up makes no call, and may be over before its own watcher looks.
 * It must count as activity all the same.
 */
static int64_t use_report_due_at(struct trunk *trunk)
{
    const int64_t interval = trunk->used_at ? hold_own_interval_ms(trunk->sandbox) : 0;
    const int64_t kept_at = interval ? watcher_kept_at(trunk->sandbox) : CLOCK_NEVER;
    if (kept_at > trunk->used_at) {
        trunk->used_at = 0;
        return CLOCK_NEVER;
    }
    const int64_t period = watcher_period_ms(trunk->sandbox);
    return SMALLER(trunk->used_at + period, kept_at + interval - period);
}

static void report_use_and_linger(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    while (!task_is_cancelled(task)) {
        const int64_t report_at = use_report_due_at(trunk);
        const int64_t interval = hold_own_interval_ms(trunk->sandbox);
        const int64_t linger_ms = interval > 0 ? SMALLER(interval, LINGER_MS) : LINGER_MS;
        const int64_t end_at = trunk->joined > 0 ? CLOCK_NEVER : trunk->left_at + linger_ms;
        if (clock_ms() >= report_at) {
            trunk->used_at = 0;
            watcher_keep_awake(task, trunk->sandbox);
        } else if (clock_ms() >= end_at) {
            cut(trunk);
            return;
        } else {
            condition_wait(task, &trunk->changed, SMALLER(report_at, end_at));
        }
    }
}

static void set_up(struct trunk *trunk)
{
    if (trunk->state != TRUNK_DIALLING)
        return;
    trunk->state = TRUNK_UP;
    trunk->left_at = clock_ms();
    trunk->used_at = trunk->joined_at = 0;
    watcher_note_kept(trunk->sandbox);
    condition_signal(&trunk->changed);
    task_group_spawn(trunk->minders, report_use_and_linger, trunk);
    if (provider_can(sandbox_provider(trunk->sandbox), PROVIDER_SUSPEND)) {
        task_group_spawn(trunk->minders, cut_when_stopped, trunk);
        task_group_spawn(trunk->minders, review_egress, trunk);
        task_group_spawn(trunk->minders, doubt_silence, trunk);
    }
}

/* The welcome is waited for only where askers need to know the machine. */
static int greet(struct task *task, struct trunk *trunk, struct dialled *dialled,
                 struct error *error)
{
    struct buf opening = {0};
    dial_put_opening(trunk->sandbox, &(struct opening){.session = OPENING_TRUNK}, &opening);
    int result = session_attach(trunk->session, dialled->pipe, 0, &opening, error);
    buf_free(&opening);
    trunk->machine = 0;
    if (result == 0 && !provider_has(sandbox_provider(trunk->sandbox), PROVIDER_IS_FORGETFUL))
        set_up(trunk);
    struct welcome welcome = {0};
    if (result == 0)
        result = dial_await_welcome(task, dialled, &welcome, error);
    trunk->machine = welcome.machine;
    if (result == 0)
        set_up(trunk);
    return result;
}

static void carry(struct task *task, void *argument)
{
    struct trunk *trunk = argument;
    struct dialled dialled = {0};
    struct error error = {0};
    struct client *client = sandbox_client(trunk->sandbox);
    trunk->minders = task_group_new(task_loop(task));
    trunk->session = session_new(task_loop(task), WIRE_CLIENT, client_heartbeat(client));
    wire_set_unpaced(session_wire(trunk->session));
    set_heartbeats(trunk->trunks);
    int result =
        sandbox_kind(trunk->sandbox)->dial(task, trunk->sandbox, &trunk->access, &dialled, &error);
    if (result == 0)
        result = greet(task, trunk, &dialled, &error);
    if (result == 0)
        session_read(task, trunk->session, &dialled.input, NULL);

    trunk->failure = error;
    const bool counts = trunk->state == TRUNK_DIALLING && trunk->access.intent != ACCESS_PRESUMES;
    trunk->failure.code = counts ? result : 0;
    trunk->state = TRUNK_ENDING;
    task_group_close(task, trunk->minders);
    session_detach(task, trunk->session);
    dial_hang_up(task, &dialled);
    session_free(trunk->session);
    trunk->session = NULL;
    trunk->state = TRUNK_DOWN;
    list_remove(&trunk->trunks->connected, &trunk->in_connected);
    set_heartbeats(trunk->trunks);
    condition_signal(&trunk->changed);
    condition_signal(&trunk->trunks->changed);
}

static void *open_trunk(struct sandbox *sandbox)
{
    news_subscribe(sandbox); /* first, so that it is closed after the tasks that use it */
    struct trunk *trunk = MEM_NEW(struct trunk);
    trunk->sandbox = sandbox;
    trunk->carrier = task_group_new(client_loop(sandbox_client(sandbox)));
    return trunk;
}

static void close_trunk(struct task *task, void *part)
{
    struct trunk *trunk = part;
    task_group_close(task, trunk->carrier);
    free(trunk);
}

struct trunk *trunk_of(struct trunks *trunks, struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {open_trunk, close_trunk};
    struct trunk *trunk = sandbox_part(sandbox, &kind);
    trunk->trunks = trunks;
    return trunk;
}

bool trunks_reach(const struct trunks *trunks, const struct sandbox *sandbox)
{
    LIST_EACH (trunk, &trunks->connected, struct trunk, in_connected) {
        if (trunk->sandbox == sandbox)
            return trunk->state == TRUNK_UP;
    }
    return false;
}

uint64_t trunk_machine(const struct trunk *trunk)
{
    return trunk->machine;
}

static void start_dial(struct trunk *trunk, enum access_intent intent)
{
    trunk->state = TRUNK_DIALLING;
    trunk->dialled_at = clock_ms();
    trunk->access.intent = intent;
    list_append(&trunk->trunks->connected, &trunk->in_connected);
    task_group_spawn(trunk->carrier, carry, trunk);
}

void trunk_prepare(struct trunk *trunk)
{
    if (trunk->state == TRUNK_DOWN && gate_may_presume(trunk->sandbox))
        start_dial(trunk, ACCESS_PRESUMES);
}

/* An asker that gives up on a dial that is stuck gets the others a new one too. */
static int await_up(struct task *task, struct trunk *trunk, bool is_use, struct error *error)
{
    int result = 0;
    /* Askers wake it themselves. Where nothing sleeps, a dial may still care who is asking. */
    const bool sleeps = provider_can(sandbox_provider(trunk->sandbox), PROVIDER_SUSPEND);
    trunk->waiting++;
    while (result == 0 && trunk->state != TRUNK_UP) {
        if (trunk->state == TRUNK_DOWN)
            start_dial(trunk, is_use && !sleeps ? ACCESS_WAKES : ACCESS_QUIET);
        if (condition_wait(task, &trunk->changed, CLOCK_NEVER) < 0)
            result = error_set(error, ECANCELED, "interrupted");
        else if (trunk->state == TRUNK_DOWN && trunk->failure.code < 0)
            result = error_from(error, &trunk->failure);
    }
    trunk->waiting--;
    if (trunk->state == TRUNK_DIALLING &&
        (trunk->waiting == 0 || clock_ms() - trunk->dialled_at >= STUCK_DIAL_MS))
        cut(trunk);
    return result;
}

int trunk_join(struct task *task, struct trunk *trunk, bool is_use, struct channel **channel,
               struct error *error)
{
    const bool was_up = trunk->state == TRUNK_UP;
    int result = await_up(task, trunk, is_use, error);
    if (result == 0)
        result = session_open(trunk->session, SERVICE_PIPE, WIRE_BULK, channel, error);
    if (result < 0)
        return result;
    trunk->joined++;
    if (was_up)
        trunk->joined_at = clock_ms();
    if (was_up && is_use && trunk->used_at == 0)
        trunk->used_at = clock_ms();
    set_heartbeats(trunk->trunks);
    condition_signal(&trunk->changed);
    return 0;
}

void trunk_leave(struct trunk *trunk, struct channel *channel)
{
    channel_close(channel);
    trunk->joined--;
    trunk->left_at = clock_ms();
    set_heartbeats(trunk->trunks);
    condition_signal(&trunk->changed);
}
