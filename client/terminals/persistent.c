/* A terminal that the guest's daemon holds. */
#include "client/terminals/daemon_channel.h"
#include "client/terminals/last_seen.h"
#include "client/terminals/terminal_internal.h"

enum { MESSAGE_KEPT = 256 * 1024 };

struct persistent {
    struct terminal *terminal;
    struct link *link;
    bool waking;
    bool recalled;
    struct error wake_failure;
};

static enum terminal_state present_state(const struct persistent *persistent)
{
    const struct terminal *terminal = persistent->terminal;
    enum link_state state = link_state(persistent->link);
    if (terminal->painted && terminal->status.activity == TERM_EXITED)
        return TERMINAL_EXITED;
    if (state == LINK_UP || state == LINK_RECONNECTING)
        return terminal->painted ? TERMINAL_LIVE : TERMINAL_CONNECTING;
    if (state == LINK_OFFLINE || persistent->wake_failure.code != 0)
        return TERMINAL_OFFLINE;
    bool waking = persistent->waking || terminal->wants_wake;
    return state == LINK_ASLEEP && !waking ? TERMINAL_SLEEPING : TERMINAL_CONNECTING;
}

static void show_state(struct persistent *persistent)
{
    enum link_state link = link_state(persistent->link);
    if (link == LINK_NO_GUEST || link == LINK_GONE)
        return;
    enum terminal_state state = present_state(persistent);
    const char *problem =
        link == LINK_OFFLINE ? link_problem(persistent->link) : persistent->wake_failure.text;
    terminal_become(persistent->terminal, state, state == TERMINAL_OFFLINE ? problem : NULL);
}

/* What the pane shows is now bound to that very terminal, and so is what is typed at it. */
static void show_last_screen(struct persistent *persistent)
{
    struct terminal *terminal = persistent->terminal;
    if (terminal->painted || persistent->recalled || !terminal->open.may_attach || terminal->post)
        return;
    persistent->recalled = true;
    if (!last_seen_load_terminal(terminal->sandbox, &terminal->status, &terminal->screen))
        return;
    terminal->open.id = terminal->status.id;
    terminal_announce(terminal);
}

static void remember(struct task *task, const struct terminal *terminal)
{
    if (terminal->state == TERMINAL_GONE && terminal->open.id != 0)
        last_seen_forget_terminal(task, terminal->sandbox, terminal->open.id);
    else if (terminal->painted)
        last_seen_save_terminal(task, terminal->sandbox, &terminal->status, &terminal->screen);
}

static void follow_link(struct task *task, void *argument)
{
    struct persistent *persistent = argument;
    struct terminal *terminal = persistent->terminal;
    enum link_state state = LINK_UNUSED;
    do {
        state = link_state(persistent->link);
        terminal->reachable = state == LINK_UP;
        if (state == LINK_UP)
            persistent->wake_failure = (struct error){0};
        /* A key that was typed just as the sandbox fell asleep counts too. */
        if (state == LINK_ASLEEP && terminal->post && persistent->wake_failure.code == 0 &&
            (inputs_have_typing(terminal) || terminal->wants_kill)) {
            terminal->wants_wake = true;
            condition_signal(&terminal->wanted);
        }
        if (state == LINK_ASLEEP && !terminal->wants_wake && !persistent->waking)
            show_last_screen(persistent);
        inputs_flush(terminal);
        show_state(persistent);
        if (state == LINK_ASLEEP)
            remember(task, terminal);
    } while (link_await_change(task, persistent->link, state, CLOCK_NEVER) == 0);
}

static void wake_on_demand(struct task *task, void *argument)
{
    struct persistent *persistent = argument;
    struct terminal *terminal = persistent->terminal;
    const struct access access = {ACCESS_WAKES, "a terminal"};
    while (!task_is_cancelled(task)) {
        if (!terminal->wants_wake) {
            condition_wait(task, &terminal->wanted, CLOCK_NEVER);
            continue;
        }
        persistent->waking = true;
        persistent->wake_failure = (struct error){0};
        show_state(persistent);
        struct error failure = {0};
        int result = link_await(task, persistent->link, &access, &failure);
        if (result == -ENOTSUP || result == -ECANCELED)
            return; /* a temporary terminal takes over the wish */
        if (result < 0 && link_state(persistent->link) == LINK_ASLEEP)
            persistent->wake_failure = failure;
        persistent->waking = terminal->wants_wake = false;
        show_state(persistent);
    }
}

static void compose_opening(void *context, struct buf *opening)
{
    const struct terminal *terminal = context;
    pack_number(opening, TERM_OPEN);
    pack_number(opening, TERM_VERSION);
    term_pack_open(opening, &terminal->open);
}

static void post(void *route, const struct buf *message)
{
    channel_post(route, message->data, message->length);
}

static int converse(struct task *task, struct persistent *persistent, struct error *error)
{
    struct terminal *terminal = persistent->terminal;
    struct channel *channel = NULL;
    int result =
        daemon_channel_open(task, persistent->link, compose_opening, terminal, &channel, error);
    if (result < 0)
        return result;
    terminal->reachable = link_state(persistent->link) == LINK_UP;
    terminal_set_route(terminal, post, channel);
    struct buf message = {0};
    while ((result = channel_receive(task, channel, &message, CLOCK_NEVER, error)) == 0 &&
           terminal_receive(terminal, &message)) {
        if (message.capacity > MESSAGE_KEPT)
            buf_free(&message);
        /* Without room, input is ahead in the queue, and its confirmation brings us back here. */
        if (channel_has_room(channel))
            terminal_acknowledge(terminal);
        if (channel_is_readable(channel))
            task_yield(task);
    }
    terminal_set_route(terminal, NULL, NULL);
    channel_close(channel);
    buf_free(&message);
    return result;
}

int persistent_run(struct task *task, struct terminal *terminal)
{
    struct persistent persistent = {.terminal = terminal, .link = link_of(terminal->sandbox)};
    struct task_group *helpers = task_group_new(task_loop(task));
    task_group_spawn(helpers, wake_on_demand, &persistent);
    task_group_spawn(helpers, follow_link, &persistent);
    struct error error = {0};
    int result = 0;
    int64_t opened = 0;
    do {
        opened = clock_ms();
        result = converse(task, &persistent, &error);
    } while (daemon_channel_may_reopen(task, result, opened));
    task_group_close(task, helpers);
    terminal->reachable = false;
    if (result == -ENOTSUP && !terminal->painted)
        return result;
    if (result < 0 && !task_is_cancelled(task))
        terminal_become(terminal, TERMINAL_GONE, error.text);
    remember(task, terminal);
    return 0;
}
