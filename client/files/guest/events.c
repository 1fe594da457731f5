#include "client/files/guest/events.h"

#include "client/files/guest/guest.h"

enum {
    BATCH_MAX = 512,        /* changes in one call of the observer */
    PER_SECOND_MAX = 50000, /* beyond this the guest waits, and soon reports a gap instead */
    GAP_COST = 5000,        /* a gap makes the observer look at everything again */
    RETRY_MS = 2000,        /* after a guest that made no sense */
    SHORT_LIFE_MS = 100,
};

struct guest_events {
    struct sandbox *sandbox;
    struct link *link;
    const struct files_observer *observer;
    struct task_group *tasks;
    struct channel *channel;
    uint64_t subscription; /* counts the channels that have ended */
    uint64_t delivered;    /* of this one's events */
    int64_t retry_at;
    enum files_state state;
    struct condition changed;
};

struct batch {
    struct files_change changes[BATCH_MAX];
    size_t count;
};

static void tell_state(struct guest_events *events, enum files_state state)
{
    if (state == events->state)
        return;
    events->state = state;
    events->observer->state(events->observer->context, state);
}

static void deliver(struct guest_events *events, struct batch *batch)
{
    if (batch->count > 0)
        events->observer->changed(events->observer->context, batch->changes, batch->count);
    events->delivered += batch->count;
    for (; batch->count > 0; batch->count--) {
        struct files_change *change = &batch->changes[batch->count - 1];
        free((char *)change->path);
        free((char *)change->moved_from);
        message_free_entry(&change->entry);
    }
    condition_signal(&events->changed);
}

/* The body lies in the bundle, so a batch ends with its bundle. */
static void add_change(struct batch *batch, struct unpack *in)
{
    struct files_change change = {.path = message_unpack_path(in)};
    change.entry = message_unpack_entry(in);
    change.written = unpack_at_most(in, 1);
    char *from = message_unpack_path(in);
    change.moved_from = from[0] == '\0' ? NULL : mem_string(from);
    free(from);
    if (unpack_at_most(in, change.entry.type == FILE_REGULAR)) {
        size_t size = 0;
        change.body = unpack_bytes(in, &size);
        in->failed |= size != change.entry.size;
    }
    in->failed |=
        change.path[0] == '\0' && (change.entry.type != FILE_DIRECTORY || change.moved_from);
    if (unpack_done(in)) {
        batch->changes[batch->count++] = change;
        return;
    }
    free((char *)change.path);
    free((char *)change.moved_from);
    message_free_entry(&change.entry);
}

/* Returns what it cost, or -1 for nonsense. */
static int take_event(struct guest_events *events, struct batch *batch, struct unpack *in)
{
    if (unpack_at_most(in, EVENT_GAP) == EVENT_CHANGE) {
        add_change(batch, in);
        return unpack_done(in) ? 1 : -1;
    }
    deliver(events, batch);
    events->observer->gap(events->observer->context);
    events->delivered++;
    return GAP_COST;
}

/* Returns false if the channel ended otherwise than with its session. */
static bool receive_events(struct task *task, struct guest_events *events)
{
    struct records records = {.channel = events->channel, .timeout_ms = CLOCK_NEVER};
    struct batch *batch = MEM_NEW(struct batch);
    int64_t second_ends = 0;
    int spent = 0;
    int result = 0;
    while (result == 0) {
        struct unpack in;
        result = records_next(task, &records, &in, NULL);
        const int cost = result < 0 ? 0 : take_event(events, batch, &in);
        result = cost < 0 ? -EPROTO : result;
        spent += cost;
        if (result == 0 && batch->count < BATCH_MAX && records_has_more(&records) && cost == 1)
            continue;
        deliver(events, batch);
        if (result == 0 && spent >= PER_SECOND_MAX)
            result = task_sleep_until(task, second_ends);
        else if (result == 0 && records_has_more(&records))
            result = task_yield(task);
        if (clock_ms() >= second_ends) {
            second_ends = clock_ms() + 1000;
            spent = 0;
        }
    }
    free(batch);
    records_free(&records);
    return result == -ECONNRESET;
}

void guest_events_subscribe(struct task *task, struct guest_events *events)
{
    const struct access quietly = {.intent = ACCESS_QUIET};
    if (link_state(events->link) != LINK_UP)
        return;
    if (!events->channel && clock_ms() >= events->retry_at)
        link_open(task, events->link, &quietly, SERVICE_FILES_EVENTS, WIRE_INTERACTIVE, NULL,
                  &events->channel, NULL);
    tell_state(events, events->channel ? FILES_STATE_LIVE : FILES_STATE_OFFLINE);
    condition_signal(&events->changed);
}

static void keep_subscribed(struct task *task, void *argument)
{
    struct guest_events *events = argument;
    while (!task_is_cancelled(task)) {
        if (!events->channel) {
            const bool must_wait = clock_ms() < events->retry_at;
            condition_wait(task, &events->changed, must_wait ? events->retry_at : CLOCK_NEVER);
        } else {
            const int64_t began = clock_ms();
            const bool was_lost = receive_events(task, events);
            if (task_is_cancelled(task))
                return;
            /* The guest can claim a lost session too, and must not set us spinning with that. */
            if (!was_lost || clock_ms() - began < SHORT_LIFE_MS)
                events->retry_at = clock_ms() + RETRY_MS;
            channel_close(events->channel);
            events->channel = NULL;
            events->subscription++;
            events->delivered = 0;
            events->observer->gap(events->observer->context);
            condition_signal(&events->changed);
        }
        if (!events->channel && !task_is_cancelled(task))
            guest_events_subscribe(task, events);
    }
}

static void follow_link(struct task *task, void *argument)
{
    struct guest_events *events = argument;
    enum link_state state = LINK_UNUSED;
    while (link_await_change(task, events->link, state, CLOCK_NEVER) == 0) {
        state = link_state(events->link);
        if (state == LINK_UP)
            guest_events_subscribe(task, events);
        else if (state == LINK_ASLEEP)
            tell_state(events, FILES_STATE_ASLEEP);
        else if (state == LINK_OFFLINE)
            tell_state(events, FILES_STATE_OFFLINE);
        else if (state == LINK_GONE)
            tell_state(events, FILES_STATE_GONE);
        else if (state == LINK_NO_GUEST && events->state != FILES_STATE_UNKNOWN)
            tell_state(events, provider_can(sandbox_provider(events->sandbox), PROVIDER_ENDPOINTS)
                                   ? FILES_STATE_POLLED
                                   : FILES_STATE_OFFLINE);
    }
}

struct guest_events *guest_events_open(struct sandbox *sandbox,
                                       const struct files_observer *observer)
{
    struct guest_events *events = MEM_NEW(struct guest_events);
    events->sandbox = sandbox;
    events->link = link_of(sandbox);
    events->observer = observer;
    return events;
}

void guest_events_start(struct guest_events *events)
{
    if (events->tasks)
        return;
    events->tasks = task_group_new(client_loop(sandbox_client(events->sandbox)));
    task_group_spawn(events->tasks, keep_subscribed, events);
    task_group_spawn(events->tasks, follow_link, events);
}

void guest_events_close(struct task *task, struct guest_events *events)
{
    if (!events)
        return;
    task_group_close(task, events->tasks);
    channel_close(events->channel);
    free(events);
}

struct guest_events_mark guest_events_mark(const struct guest_events *events)
{
    return (struct guest_events_mark){events->subscription};
}

void guest_events_await(struct task *task, struct guest_events *events,
                        struct guest_events_mark mark, uint64_t count)
{
    const int64_t deadline = clock_ms() + WIRE_SILENCE_MS;
    while (events->channel && events->subscription == mark.subscription &&
           events->delivered < count) {
        if (condition_wait(task, &events->changed, deadline) < 0) {
            events->observer->gap(events->observer->context);
            return;
        }
    }
}
