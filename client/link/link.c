#include "client/link/link_internal.h"

#include "client/link/watcher.h"
#include "client/sandbox/news.h"
#include "core/link/services.h"

enum {
    GOODBYE_MS = 500,
    CONFIRMATION_MS = 3000,
    /* A hang-up right behind the goodbye would flush it from the guest's terminal unread. */
    HANG_UP_AFTER_MS = 10,
    WAKES_MAX = 3, /* by one caller, of a sandbox that falls asleep again each time */
};

static bool is_outage(enum link_state state)
{
    return state >= LINK_ASLEEP;
}

static const char *state_name(enum link_state state)
{
    static const char *const names[] = {
        [LINK_UNUSED] = "unused",
        [LINK_CONNECTING] = "connecting",
        [LINK_UP] = "up",
        [LINK_RECONNECTING] = "reconnecting",
        [LINK_ASLEEP] = "asleep",
        [LINK_OFFLINE] = "offline",
        [LINK_NO_GUEST] = "no guest",
        [LINK_GONE] = "gone",
    };
    return names[state];
}

void link_set_state(struct link *link, enum link_state state, const struct error *problem)
{
    link->problem = problem ? *problem : (struct error){0};
    session_set_outage(link->session, is_outage(state) ? problem : NULL);
    if (state == link->state)
        return;
    link->state = state;
    link->state_since = clock_ms();
    /* The wish to wake ends with the attempt that it was made for, so a reconnect never wakes. */
    if (state != LINK_CONNECTING)
        link->should_wake = false;
    if (state == LINK_NO_GUEST || state == LINK_GONE)
        session_lose(link->session);
    client_log(sandbox_client(link->sandbox), "the link to %s is %s", sandbox_title(link->sandbox),
               state_name(state));
    condition_signal(&link->changed);
}

static void *open_link(struct sandbox *sandbox)
{
    news_subscribe(sandbox); /* first, so that it is closed after the tasks that use it */
    uv_loop_t *loop = client_loop(sandbox_client(sandbox));
    struct link *link = MEM_NEW(struct link);
    link->sandbox = sandbox;
    link->session = session_new(loop, WIRE_CLIENT, client_heartbeat(sandbox_client(sandbox)));
    link->tasks = task_group_new(loop);
    if (!sandbox_settings(sandbox)->guest) {
        link->state = LINK_NO_GUEST;
        error_format(&link->problem, ENOTSUP, "%s has no guest: the settings turn it off",
                     sandbox_title(sandbox));
    }
    return link;
}

static void close_link(struct task *task, void *part)
{
    struct link *link = part;
    link->is_closing = true;
    task_shield(task);
    const int64_t deadline = clock_ms() + (link->awaits_hang_up ? CONFIRMATION_MS : GOODBYE_MS);
    if (link->state == LINK_UP && session_end(task, link->session, deadline) == 0) {
        if (!link->is_shared)
            task_sleep(task, HANG_UP_AFTER_MS);
        while (link->awaits_hang_up && condition_wait(task, &link->changed, deadline) == 0)
            continue;
    }
    task_unshield(task);
    task_group_close(task, link->tasks);
    session_free(link->session);
    free(link->wake_reason);
    free(link);
}

struct link *link_of(struct sandbox *sandbox)
{
    static const struct sandbox_part kind = {open_link, close_link};
    return sandbox_part(sandbox, &kind);
}

void link_confirm_goodbye(struct link *link)
{
    link->awaits_hang_up = true;
}

static void begin_connecting(struct link *link, const struct access *access)
{
    if (link->state == LINK_UNUSED) {
        task_group_spawn(link->tasks, reconnect_run, link);
        if (provider_can(sandbox_provider(link->sandbox), PROVIDER_SUSPEND))
            task_group_spawn(link->tasks, watcher_run, link->sandbox);
    }
    link_set_state(link, LINK_CONNECTING, NULL);
    link->should_wake = access->intent == ACCESS_WAKES;
    free(link->wake_reason);
    link->wake_reason = mem_string(access->reason);
}

int link_await(struct task *task, struct link *link, const struct access *access,
               struct error *error)
{
    for (int begun = 0; link->state != LINK_UP;) {
        const bool may_be_awake = sandbox_state(link->sandbox) == SANDBOX_RUNNING && begun == 0;
        const bool may_wake = access->intent == ACCESS_WAKES && begun < WAKES_MAX;
        if (link->state == LINK_UNUSED ||
            (link->state == LINK_ASLEEP && (may_wake || may_be_awake))) {
            begin_connecting(link, access);
            begun++;
        } else if (is_outage(link->state)) {
            return error_from(error, &link->problem);
        }
        if (condition_wait(task, &link->changed, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
    return 0;
}

int link_open(struct task *task, struct link *link, const struct access *access,
              const char *service, enum wire_priority priority, const struct buf *opening,
              struct channel **channel, struct error *error)
{
    if (opening && opening->length > WIRE_MESSAGE_MAX)
        return error_set(error, E2BIG, "a request of %zu bytes is over the link's %d MiB",
                         opening->length, WIRE_MESSAGE_MAX >> 20);
    int result = link_await(task, link, access, error);
    if (result == 0)
        result = session_open(link->session, service, priority, channel, error);
    if (result == 0)
        channel_post(*channel, opening ? opening->data : NULL, opening ? opening->length : 0);
    return result;
}

void link_note_use(struct link *link)
{
    struct channel *channel = NULL;
    if (link->state != LINK_UP ||
        session_open(link->session, SERVICE_HOLD, WIRE_NORMAL, &channel, NULL) < 0)
        return;
    const uint8_t no_time = 0;
    channel_post(channel, &no_time, sizeof no_time);
    channel_close(channel);
}

enum link_state link_state(const struct link *link)
{
    return link->state;
}

const char *link_problem(const struct link *link)
{
    return link->state >= LINK_OFFLINE ? link->problem.text : "";
}

int link_await_change(struct task *task, struct link *link, enum link_state seen, int64_t deadline)
{
    int result = 0;
    while (result == 0 && link->state == seen)
        result = condition_wait(task, &link->changed, deadline);
    return result;
}

uint64_t link_machine(const struct link *link)
{
    return provider_has(sandbox_provider(link->sandbox), PROVIDER_IS_FORGETFUL) ? link->machine : 0;
}
