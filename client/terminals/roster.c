#include "client/terminals/roster.h"

#include "client/terminals/daemon_channel.h"
#include "client/terminals/last_seen.h"
#include "client/terminals/previews.h"

#include <xxhash.h>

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
    struct term_list frozen; /* the same as it is shown while the sandbox sleeps */
    struct term_offer offer;
    struct previews previews;
    struct vt_screen recalled;
    struct channel *channel; /* NULL while there is none */
    uint64_t saved;          /* see digest_of */
    bool listed;             /* on the present channel */
    bool ended;
    struct error problem;
};

static void announce(void *context)
{
    const struct roster *roster = context;
    if (roster->changed)
        roster->changed(roster->context);
}

static void thaw(struct roster *roster)
{
    free(roster->frozen.items);
    roster->frozen = (struct term_list){0};
}

/* The list itself is kept, since a session that is resumed sends none that is unchanged. */
static void freeze(struct roster *roster)
{
    thaw(roster);
    struct term_list *frozen = &roster->frozen;
    *frozen = (struct term_list){mem_alloc(roster->list.count + 1, sizeof(*frozen->items)),
                                 roster->list.count};
    for (size_t i = 0; i < frozen->count; i++) {
        frozen->items[i] = roster->list.items[i];
        term_status_freeze(&frozen->items[i]);
    }
}

static void compose_opening(void *context, struct buf *opening)
{
    (void)context;
    pack_number(opening, TERM_LIST);
    pack_number(opening, TERM_VERSION);
}

/* It leaves titles out: one that blinks is not worth a write to the disk each second. */
static uint64_t digest_of(const struct term_list *list)
{
    struct buf packed = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct term_status status = list->items[i];
        status.title[0] = '\0';
        status.at_rest = true;
        term_pack_status(&packed, &status);
    }
    const uint64_t digest = XXH3_64bits(packed.data, packed.length);
    buf_free(&packed);
    return digest;
}

static void remember(struct task *task, struct roster *roster)
{
    const bool has_dropped = previews_keep(task, &roster->previews, &roster->list);
    const uint64_t digest = digest_of(&roster->list);
    if (has_dropped || digest != roster->saved)
        last_seen_save_list(task, roster->sandbox, &roster->list);
    roster->saved = digest;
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
    if (!term_unpack_list(&in, &roster->list))
        return error_set(error, EPROTO, "the sandbox sent a malformed list of terminals");
    term_unpack_offer(&in, &roster->offer);
    thaw(roster);
    roster->listed = true;
    announce(roster);
    /* Merely listing a colleague's terminals must not make screens link to that sandbox. */
    if (roster_is_known(roster->sandbox))
        remember(task, roster);
    return 0;
}

static int converse(struct task *task, struct roster *roster, struct error *error)
{
    struct channel *channel = NULL;
    int result = daemon_channel_open(task, roster->link, compose_opening, NULL, &channel, error);
    struct buf message = {0};
    const uint8_t ack = TERM_ACK;
    roster->channel = channel;
    while (result == 0 &&
           (result = channel_receive(task, channel, &message, CLOCK_NEVER, error)) == 0 &&
           (result = take_message(task, roster, &message, error)) == 0) {
        task_sleep(task, ACK_DELAY_MS);
        result = channel_send(task, channel, &ack, sizeof(ack), CLOCK_NEVER, error);
    }
    roster->listed = false;
    roster->channel = NULL;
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

static void follow_link(struct task *task, void *argument)
{
    struct roster *roster = argument;
    enum link_state state = LINK_UNUSED;
    while (link_await_change(task, roster->link, state, CLOCK_NEVER) == 0) {
        state = link_state(roster->link);
        if (state == LINK_ASLEEP)
            freeze(roster);
        else if (state == LINK_UP)
            thaw(roster);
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
        .previews = {.sandbox = sandbox, .changed = announce, .context = roster},
    };
    last_seen_load_list(sandbox, &roster->list);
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
    previews_keep(task, &roster->previews, &(struct term_list){0});
    vt_screen_free(&roster->recalled);
    thaw(roster);
    free(roster->list.items);
    free(roster);
}

bool roster_is_known(const struct sandbox *sandbox)
{
    return last_seen_has_list(sandbox);
}

size_t roster_count(const struct roster *roster)
{
    return roster->list.count;
}

const struct term_status *roster_entry(const struct roster *roster, size_t index)
{
    return &(roster->frozen.items ? roster->frozen.items : roster->list.items)[index];
}

const struct vt_screen *roster_screen(struct roster *roster, uint64_t id)
{
    const struct terminal *terminal = previews_find(&roster->previews, id);
    if (terminal)
        return terminal_screen(terminal);
    vt_screen_free(&roster->recalled);
    vt_screen_init(&roster->recalled, 0, 0);
    last_seen_load_terminal(roster->sandbox, &(struct term_status){.id = id}, &roster->recalled);
    return &roster->recalled;
}

const struct term_offer *roster_offer(const struct roster *roster)
{
    return roster->offer.id && roster_is_current(roster) ? &roster->offer : NULL;
}

void roster_dismiss_offer(struct roster *roster)
{
    struct buf message = {0};
    pack_number(&message, TERM_DISMISS);
    pack_number(&message, roster->offer.id);
    if (roster->channel && roster->offer.id)
        channel_post(roster->channel, message.data, message.length);
    buf_free(&message);
    roster->offer.id = 0;
}

bool roster_is_current(const struct roster *roster)
{
    const enum link_state state = link_state(roster->link);
    return roster->listed && (state == LINK_UP || state == LINK_RECONNECTING);
}

bool roster_is_settled(const struct roster *roster)
{
    enum link_state state = link_state(roster->link);
    return (roster->listed && previews_are_settled(&roster->previews)) || roster->ended ||
           state == LINK_ASLEEP || state == LINK_OFFLINE ||
           (state == LINK_UNUSED && !roster->links);
}

const char *roster_problem(const struct roster *roster)
{
    return link_state(roster->link) == LINK_OFFLINE ? link_problem(roster->link)
                                                    : roster->problem.text;
}
