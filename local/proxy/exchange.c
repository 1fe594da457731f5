#include "local/proxy/exchange.h"

#include "core/base/text.h"
#include "local/egress/head_route.h"

#include <string.h>

enum { STATUS_SWITCHING = 101, STATUS_FIRST_FINAL = 200 };

struct exchange {
    struct peer *client;
    struct peer *server;
    struct reader *request;
    struct task *receiver;
    struct buf unsent;
    bool is_sent;
    bool has_answered;
};

static int send_request(struct task *task, struct exchange *exchange)
{
    struct buf *input = peer_input(exchange->client);
    struct buf *unsent = &exchange->unsent;
    for (;;) {
        size_t used = 0;
        int result = reader_feed(exchange->request, input, &used, unsent, NULL);
        buf_consume(input, used);
        if (result < 0)
            return result;
        /* A server that has stopped reading may have answered. */
        if (peer_write(task, exchange->server, unsent->data, unsent->length) < 0)
            return 0;
        buf_free(unsent);
        exchange->is_sent = reader_stage(exchange->request) == READER_AT_END;
        if (exchange->is_sent ||
            (input->length == 0 && (result = peer_fill(task, exchange->client, CLOCK_NEVER)) < 0))
            return result;
    }
}

/* Goes on listening afterwards, so that the server learns at once of a client that has left. */
static void upload(struct task *task, void *argument)
{
    struct exchange *exchange = argument;
    int result = send_request(task, exchange);
    if (exchange->is_sent && peer_input(exchange->client)->length == 0)
        result = peer_fill(task, exchange->client, CLOCK_NEVER);
    if (result == -ENODATA && exchange->is_sent)
        peer_finish(exchange->server);
    else if (result < 0 && !task_is_cancelled(task))
        task_cancel(exchange->receiver);
}

/* A reply goes back byte for byte. It is read only to find its end. */
static int pass_reply(struct task *task, struct exchange *exchange, struct reader *reply)
{
    struct buf *input = peer_input(exchange->server);
    int result = 0;
    while (result == 0 && reader_stage(reply) != READER_AT_END) {
        if (input->length == 0)
            result = peer_fill(task, exchange->server, CLOCK_NEVER);
        size_t used = 0;
        if (result == 0)
            result = reader_feed(reply, input, &used, NULL, NULL);
        if (result == 0) {
            exchange->has_answered = true;
            result = peer_write(task, exchange->client, input->data, used);
            buf_consume(input, used);
        }
    }
    return result;
}

static enum exchange_outcome pass_replies(struct task *task, struct exchange *exchange)
{
    const struct head *request = reader_head(exchange->request);
    const bool is_bodiless = text_equals(request->method, "HEAD");
    for (;;) {
        struct reader *reply = reader_new(is_bodiless ? READER_BODILESS_RESPONSE : READER_RESPONSE);
        const int result = pass_reply(task, exchange, reply);
        const uint32_t status = reader_head(reply)->status;
        const bool keeps_alive = reader_head(reply)->keeps_alive;
        reader_free(reply);
        if (result < 0)
            return exchange->has_answered ? EXCHANGE_LAST : EXCHANGE_UNANSWERED;
        if (status == STATUS_SWITCHING)
            return request->wants_upgrade && exchange->is_sent ? EXCHANGE_UPGRADED : EXCHANGE_LAST;
        if (status >= STATUS_FIRST_FINAL)
            return keeps_alive && exchange->is_sent && request->keeps_alive ? EXCHANGE_DONE
                                                                            : EXCHANGE_LAST;
    }
}

static void write_head(struct head *head, const struct line *line, struct buf *out)
{
    if (!line->is_relayed) {
        head_write(head, "", out);
        return;
    }
    if (line->relay_authorization)
        head_add(head, "Proxy-Authorization", line->relay_authorization);
    char *authority = destination_authority(&line->destination);
    const bool is_usual = line->destination.port == PORT_HTTP;
    char *origin = mem_format("http://%.*s",
                              (int)(strlen(authority) - (is_usual ? strlen(":80") : 0)), authority);
    /* Anything else would become part of the URL's port or host. */
    head_write(head, head->target[0] == '/' ? origin : "", out);
    free(origin);
    free(authority);
}

enum exchange_outcome exchange_run(struct task *task, struct peer *client, struct reader *request,
                                   const struct line *line)
{
    struct exchange exchange = {
        .client = client, .server = line->peer, .request = request, .receiver = task};
    write_head(reader_head(request), line, &exchange.unsent);
    struct task_group *uploading = task_group_new(task_loop(task));
    task_group_spawn(uploading, upload, &exchange);
    const enum exchange_outcome outcome = pass_replies(task, &exchange);
    task_group_close(task, uploading);
    buf_free(&exchange.unsent);
    return outcome;
}
