#include "guest/terminals/connection.h"

#include "guest/terminals/lookup.h"
#include "guest/work.h"

#include <limits.h>

enum { READ_MAX = 64 * 1024, BUFFER_KEPT = 128 * 1024, BUSY_RETRY_MS = 100 };

void connection_flush(struct connection *connection)
{
    if (connection->outbox.length > 0)
        condition_signal(&connection->sendable);
}

/* Frees the message. */
static void post(struct connection *connection, struct buf *message)
{
    term_stream_put(&connection->outbox, message->data, message->length);
    buf_free(message);
    connection_flush(connection);
}

void connection_refuse(struct connection *connection, enum term_refusal refusal, const char *text)
{
    struct buf message = {0};
    term_pack_refusal(&message, refusal, text);
    post(connection, &message);
}

void connection_leave(struct connection *connection)
{
    if (connection->hosted)
        list_remove(&connection->hosted->connections, &connection->link);
    else if (connection->lists)
        list_remove(&connection->daemon->listers, &connection->link);
    viewer_free(connection->viewer);
    connection->viewer = NULL;
    connection->hosted = NULL;
    connection->lists = false;
}

static void offer_roster(struct connection *connection)
{
    const struct daemon *daemon = connection->daemon;
    if (connection->roster_unanswered || connection->outbox.length > 0 ||
        connection->roster_version == daemon->roster_version)
        return;
    struct buf message = {0};
    pack_number(&message, TERM_ROSTER);
    const struct term_list *old_daemons = &daemon->old_daemon.list;
    pack_number(&message, old_daemons->count + daemon->terminals.count);
    for (size_t i = 0; i < old_daemons->count; i++)
        term_pack_status(&message, &old_daemons->items[i]);
    LIST_EACH (hosted, &daemon->terminals, struct hosted, link)
        term_pack_status(&message, console_status(hosted->console));
    term_pack_offer(&message, &daemon->offer);
    post(connection, &message);
    connection->roster_version = daemon->roster_version;
    connection->roster_unanswered = true;
}

void connection_roster_changed(struct daemon *daemon)
{
    daemon->roster_version++;
    LIST_EACH (connection, &daemon->listers, struct connection, link)
        offer_roster(connection);
}

void connection_withdraw_offer(struct daemon *daemon, uint64_t id)
{
    if (id == 0 || id != daemon->offer.id)
        return;
    daemon->offer = (struct term_offer){0};
    connection_roster_changed(daemon);
}

static void settle(struct connection *connection)
{
    if (connection->hosted)
        hosted_settle(connection->hosted);
    else if (connection->lists)
        offer_roster(connection);
}

/* What cannot be written is dropped: the client has left, and the reader will see that. */
static void send_outbox(struct task *task, void *argument)
{
    struct connection *connection = argument;
    while (!task_is_cancelled(task)) {
        if (connection->outbox.length == 0) {
            condition_wait(task, &connection->sendable, CLOCK_NEVER);
            continue;
        }
        struct buf sending = connection->outbox;
        connection->outbox = (struct buf){0};
        io_write(task, connection->io, sending.data, sending.length, CLOCK_NEVER, NULL);
        buf_free(&sending);
        settle(connection);
    }
}

static int next_message(struct task *task, struct connection *connection, struct buf *message)
{
    if (message->capacity > BUFFER_KEPT)
        buf_free(message);
    int result = 0;
    while ((result = term_stream_take(&connection->inbox, message)) == -EAGAIN) {
        if (connection->inbox.length == 0 && connection->inbox.capacity > BUFFER_KEPT)
            buf_free(&connection->inbox);
        result = io_read(task, connection->io, &connection->inbox, READ_MAX, CLOCK_NEVER, NULL);
        if (result < 0)
            break;
    }
    return result;
}

static void open_terminal(struct connection *connection, struct unpack *in, const char *directory)
{
    struct term_open open;
    term_unpack_open(in, &open);
    struct hosted *hosted = NULL;
    enum term_refusal refusal = TERM_REFUSAL_OTHER;
    struct error error;
    int result = in->failed
                     ? error_set(&error, EPROTO, "the request for a terminal is malformed")
                     : lookup_open(connection->daemon, &open, directory, &hosted, &refusal, &error);
    if (result == 0 && !hosted) {
        connection->is_for_old_daemon = true;
    } else if (result == 0) {
        connection->hosted = hosted;
        connection->viewer = viewer_new(hosted->console, &open, connection->daemon->epoch,
                                        clock_ms() - hosted->started, &connection->outbox);
        list_append(&hosted->connections, &connection->link);
    } else {
        connection_refuse(connection, refusal, error.text);
    }
    term_open_free(&open);
}

static void take_offer(struct connection *connection, struct unpack *in)
{
    struct daemon *daemon = connection->daemon;
    term_unpack_offer(in, &daemon->offer);
    condition_signal(&daemon->offered);
    connection_roster_changed(daemon);
    struct buf message = {0};
    pack_number(&message, TERM_OFFERED);
    post(connection, &message);
}

static void take_opening(struct connection *connection, const struct buf *message,
                         const char *directory)
{
    struct unpack in = unpack_start(message->data, message->length);
    uint64_t type = unpack_number(&in);
    if (unpack_number(&in) > TERM_VERSION ||
        (type != TERM_OPEN && type != TERM_LIST && type != TERM_OFFER)) {
        connection_refuse(connection, TERM_REFUSAL_OTHER,
                          "the sandbox's terminals are held by an older easel that cannot do "
                          "this; use that version until they have ended");
    } else if (type == TERM_OPEN) {
        open_terminal(connection, &in, directory);
    } else if (type == TERM_OFFER) {
        take_offer(connection, &in);
    } else {
        connection->lists = true;
        list_append(&connection->daemon->listers, &connection->link);
    }
}

static int take_message(struct task *task, struct connection *connection, const struct buf *message)
{
    struct unpack in = unpack_start(message->data, message->length);
    if (connection->lists && unpack_number(&in) == TERM_DISMISS)
        connection_withdraw_offer(connection->daemon, unpack_number(&in));
    else
        connection->roster_unanswered = false;
    while (connection->viewer) {
        enum viewer_result result =
            viewer_receive(connection->viewer, message->data, message->length);
        if (result == VIEWER_TYPED)
            work_note(connection->daemon->work);
        else if (result == VIEWER_KILL)
            hosted_kill(connection->hosted);
        if (result != VIEWER_BUSY)
            return result == VIEWER_MALFORMED ? -EPROTO : 0;
        if (task_sleep(task, BUSY_RETRY_MS) < 0)
            return -ECANCELED;
    }
    return 0;
}

/* It is told all that the client has said so far. */
static void pass_to_old_daemon(struct task *task, struct connection *connection,
                               const struct buf *opening)
{
    struct buf said = {0};
    term_stream_put(&said, (const uint8_t[]){0}, 1); /* no folder, since it starts nothing */
    term_stream_put(&said, opening->data, opening->length);
    buf_append(&said, connection->inbox.data, connection->inbox.length);
    old_daemon_relay(task, connection->daemon, connection->io, &said);
    buf_free(&said);
}

static void converse(struct task *task, struct connection *connection)
{
    struct buf message = {0};
    int result = next_message(task, connection, &message);
    struct unpack preface = unpack_start(message.data, message.length);
    char *directory = unpack_text(&preface, PATH_MAX);
    if (result == 0)
        result = next_message(task, connection, &message);
    old_daemon_await(task, &connection->daemon->old_daemon);
    if (result == 0)
        take_opening(connection, &message, directory);
    if (connection->is_for_old_daemon)
        pass_to_old_daemon(task, connection, &message);
    while (result == 0 && !connection->is_for_old_daemon) {
        settle(connection);
        result = next_message(task, connection, &message);
        if (result == 0)
            result = take_message(task, connection, &message);
    }
    free(directory);
    buf_free(&message);
}

static void serve(struct task *task, void *argument)
{
    struct connection *connection = argument;
    struct task_group *sender = task_group_new(task_loop(task));
    task_group_spawn(sender, send_outbox, connection);
    converse(task, connection);
    struct hosted *hosted = connection->hosted;
    connection_leave(connection);
    if (hosted)
        hosted_settle(hosted);
    task_group_close(task, sender);
    io_close(connection->io);
    buf_free(&connection->inbox);
    buf_free(&connection->outbox);
    connection->daemon->connection_count--;
    condition_signal(&connection->daemon->one_left);
    free(connection);
}

void connection_start(struct daemon *daemon, struct io *io)
{
    struct connection *connection = MEM_NEW(struct connection);
    connection->daemon = daemon;
    connection->io = io;
    daemon->connection_count++;
    task_group_spawn(daemon->tasks, serve, connection);
}
