#include "client/terminals/roster.h"

#include "client/terminals/daemon_channel.h"
#include "client/terminals/recall.h"
#include "core/term/protocol.h"

/* The daemon sends the next list only when this one is acknowledged, so this bounds their rate. */
enum { ACK_DELAY_MS = 50 };

struct roster {
    struct sandbox *sandbox;
    struct link *link;
    struct task_group *tasks;
    bool links;
    void (*changed)(void *context);
    void *context;
    struct term_list list;
    bool listed; /* on the present channel */
    bool ended;
    struct error problem;
};

static void announce(const struct roster *roster)
{
    if (roster->changed)
        roster->changed(roster->context);
}

static void compose_opening(void *context, struct buf *opening)
{
    (void)context;
    pack_number(opening, TERM_LIST);
    pack_number(opening, TERM_VERSION);
}

static int take_message(struct task *task, struct roster *roster, const struct buf *message,
                        struct error *error)
{
    struct unpack in = unpack_start(message->data, message->length);
    uint64_t type = unpack_number(&in);
    if (type == TERM_REFUSED) {
        char text[ERROR_TEXT_SIZE];
        unpack_number(&in);
        term_unpack_shown(&in, text, sizeof(text));
        return error_set(error, EPROTO, "%s", text);
    }
    if (type != TERM_ROSTER)
        return 0;
    if (!recall_unpack_list(&in, &roster->list))
        return error_set(error, EPROTO, "the sandbox sent a malformed list of terminals");
    roster->listed = true;
    announce(roster);
    /* Merely listing a colleague's terminals must not make screens link to that sandbox. */
    if (roster_is_known(roster->sandbox))
        recall_save_list(task, roster->sandbox, &roster->list);
    return 0;
}

static int converse(struct task *task, struct roster *roster, struct error *error)
{
    struct channel *channel = NULL;
    int result = daemon_channel_open(task, roster->link, compose_opening, NULL, &channel, error);
    struct buf message = {0};
    const uint8_t ack = TERM_ACK;
    while (result == 0 &&
           (result = channel_receive(task, channel, &message, CLOCK_NEVER, error)) == 0 &&
           (result = take_message(task, roster, &message, error)) == 0) {
        task_sleep(task, ACK_DELAY_MS);
        result = channel_send(task, channel, &ack, sizeof(ack), CLOCK_NEVER, error);
    }
    roster->listed = false;
    channel_close(channel);
    buf_free(&message);
    return result;
}

static void keep_current(struct task *task, void *argument)
{
    struct roster *roster = argument;
    if (!roster->links && link_await_change(task, roster->link, LINK_UNUSED, CLOCK_NEVER) < 0)
        return;
    struct error error = {0};
    int result = 0;
    int64_t opened = 0;
    do {
        opened = clock_ms();
        result = converse(task, roster, &error);
    } while (daemon_channel_may_reopen(task, result, opened));
    if (result == -ENOTSUP || result == SANDBOX_IS_GONE)
        roster->list.count = 0;
    else
        roster->problem = error;
    roster->ended = true;
    announce(roster);
}

/* A frozen program is not working. */
static void follow_link(struct task *task, void *argument)
{
    struct roster *roster = argument;
    enum link_state state = LINK_UNUSED;
    while (link_await_change(task, roster->link, state, CLOCK_NEVER) == 0) {
        state = link_state(roster->link);
        for (size_t i = 0; state == LINK_ASLEEP && i < roster->list.count; i++) {
            if (roster->list.items[i].activity == TERM_WORKING)
                roster->list.items[i].activity = TERM_IDLE;
        }
        announce(roster);
    }
}

struct roster *roster_open(struct sandbox *sandbox, bool links, void (*changed)(void *context),
                           void *context)
{
    struct roster *roster = MEM_NEW(struct roster);
    *roster = (struct roster){
        .sandbox = sandbox,
        .link = link_of(sandbox),
        .tasks = task_group_new(client_loop(sandbox_client(sandbox))),
        .links = links,
        .changed = changed,
        .context = context,
    };
    recall_load_list(sandbox, &roster->list);
    task_group_spawn(roster->tasks, keep_current, roster);
    task_group_spawn(roster->tasks, follow_link, roster);
    return roster;
}

void roster_close(struct task *task, struct roster *roster)
{
    if (!roster)
        return;
    roster->changed = NULL;
    task_group_close(task, roster->tasks);
    free(roster->list.items);
    free(roster);
}

bool roster_is_known(const struct sandbox *sandbox)
{
    return recall_has_list(sandbox);
}

size_t roster_count(const struct roster *roster)
{
    return roster->list.count;
}

const struct term_status *roster_entry(const struct roster *roster, size_t index)
{
    return &roster->list.items[index];
}

bool roster_is_settled(const struct roster *roster)
{
    enum link_state state = link_state(roster->link);
    return roster->listed || roster->ended || state == LINK_ASLEEP || state == LINK_OFFLINE ||
           (state == LINK_UNUSED && !roster->links);
}

const char *roster_problem(const struct roster *roster)
{
    return link_state(roster->link) == LINK_OFFLINE ? link_problem(roster->link)
                                                    : roster->problem.text;
}
