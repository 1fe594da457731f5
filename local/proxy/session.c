#include "local/proxy/session.h"

#include "core/base/text.h"
#include "local/egress/decisions.h"
#include "local/egress/policy.h"
#include "local/egress/secrets.h"
#include "local/proxy/exchange.h"

#include <string.h>

enum { IDLE_MS = 300000, HANDSHAKE_MS = 30000, LINGER_MS = 2000, TLS_HANDSHAKE_RECORD = 0x16 };

/* What a step returns, beside errors. */
enum { GO_ON, OVER };

struct session {
    struct list_link link;
    struct task *task;
    struct session_rules *rules;
    struct peer *client;
    struct line line;
    struct destination wanted; /* by the request in hand */
    enum policy_action action; /* that it was given */
    bool is_opened;            /* the client's TLS ends here, and `tunnel` is where it dialled */
    struct destination tunnel;
};

static struct verdict judge(const struct session *session)
{
    return policy_judge(session->rules->policy, session->wanted.host);
}

static void note(const struct session *session, const struct head *request, bool is_allowed)
{
    decisions_add(session->rules->decisions, is_allowed, &session->wanted, request,
                  judge(session).rule);
}

static int admit(struct session *session, struct error *error)
{
    session->action = judge(session).action;
    if (session->action != POLICY_DENY)
        return 0;
    return error_set(error, EPERM,
                     "%s is not among this sandbox's hosts: 'easel egress NAME allow %s' adds it",
                     session->wanted.host, session->wanted.host);
}

static int open_tls(struct task *task, struct session *session)
{
    SSL *tls = authority_impersonate(session->rules->authority, session->wanted.host);
    session->is_opened = true;
    session->tunnel = session->wanted;
    const int result = peer_start_tls(task, session->client, tls, clock_ms() + HANDSHAKE_MS, NULL);
    return result == 0 ? GO_ON : OVER;
}

static int dial_through(struct task *task, struct session *session, struct error *error)
{
    return dial_tunnel(task, session->rules->uplink, &session->wanted, judge(session).is_named,
                       &session->line, error);
}

/* A host that gets a key is dialled only for a request, whose reply can then say what failed. */
static int serve_connect(struct task *task, struct session *session, struct reader *request,
                         struct error *error)
{
    static const char accepted[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    const struct head *head = reader_head(request);
    struct buf *input = peer_input(session->client);
    if (session->is_opened ||
        !destination_parse(head->target, strlen(head->target), true, &session->wanted))
        return error_set(error, EPROTO, "CONNECT takes HOST:PORT, once");
    int result =
        peer_read_until(task, session->client, request, READER_AT_END, clock_ms() + IDLE_MS, error);
    if (result == 0)
        result = admit(session, error);
    const bool gets_key = session->action == POLICY_TRANSFORM;
    if (result == 0 && !gets_key)
        result = dial_through(task, session, error);
    if (result < 0 || !gets_key)
        note(session, head, result != -EPERM);
    if (result < 0)
        return result;
    if (peer_write(task, session->client, accepted, strlen(accepted)) < 0)
        return OVER;
    if (gets_key) {
        if (input->length == 0 && peer_fill(task, session->client, clock_ms() + IDLE_MS) < 0)
            return OVER;
        if (input->data[0] == TLS_HANDSHAKE_RECORD)
            return open_tls(task, session);
        result = dial_through(task, session, NULL);
        note(session, head, result != -EPERM);
    }
    if (result == 0)
        peer_join(task, session->client, session->line.peer);
    return OVER;
}

static int prepare_request(struct task *task, struct session *session, struct head *head,
                           struct error *error)
{
    struct line *line = &session->line;
    int result =
        head_route(head, session->is_opened ? &session->tunnel : NULL, &session->wanted, error);
    if (result == 0)
        result = admit(session, error);
    if (result < 0)
        return result;
    const bool gets_key = session->action == POLICY_TRANSFORM && session->wanted.is_secure;
    if (gets_key && text_equals(head->method, "TRACE"))
        return error_set(error, EPERM, "TRACE would send the key back");
    if (!line->peer || !destination_equals(&line->destination, &session->wanted) ||
        !peer_is_quiet(line->peer))
        result = dial_server(task, session->rules->uplink, &session->wanted,
                             judge(session).is_named, line, error);
    if (result == 0 && gets_key)
        result =
            secrets_inject(session->rules->secrets_folder, judge(session).headers, head, error);
    return result;
}

static int serve_request(struct task *task, struct session *session, struct reader *request,
                         struct error *error)
{
    struct head *head = reader_head(request);
    const int result = prepare_request(task, session, head, error);
    if (result != -EPROTO)
        note(session, head, result != -EPERM);
    if (result < 0)
        return result;
    const enum exchange_outcome outcome =
        exchange_run(task, session->client, request, &session->line);
    /* A server may close a kept connection at any time. Clients know that, and ask again. */
    if (outcome == EXCHANGE_UNANSWERED && session->line.has_served)
        return OVER;
    session->line.has_served = true;
    if (outcome == EXCHANGE_UNANSWERED)
        return error_set(error, ECONNRESET, "%s closed the connection without an answer",
                         session->wanted.host);
    if (outcome == EXCHANGE_UPGRADED)
        peer_join(task, session->client, session->line.peer);
    /*
     * A server that leaves a body unread takes it for the start of a request, which could then
     * swallow the next one with its key.
     */
    if (head->has_body && session->action == POLICY_TRANSFORM)
        dial_hang_up(&session->line);
    return outcome == EXCHANGE_DONE ? GO_ON : OVER;
}

static void refuse(struct task *task, const struct session *session, const struct head *request,
                   int code, const char *reason)
{
    struct buf reply = {0};
    if (code == -EPERM)
        buf_printf(&reply, "HTTP/1.1 403 Forbidden\r\nx-deny-reason: %s:%s\r\n",
                   session->wanted.host, request->method);
    else
        buf_printf(&reply, "HTTP/1.1 %s\r\n",
                   code == -EPROTO ? "400 Bad Request" : "502 Bad Gateway");
    buf_printf(&reply,
               "Content-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n"
               "easel: %s\n",
               strlen("easel: \n") + strlen(reason), reason);
    peer_write(task, session->client, reply.data, reply.length);
    buf_free(&reply);
}

static int serve_next(struct task *task, struct session *session)
{
    struct reader *request = reader_new(READER_REQUEST);
    struct error error = {0};
    int result = peer_read_until(task, session->client, request, READER_IN_BODY,
                                 clock_ms() + IDLE_MS, &error);
    if (result == 0 && text_equals(reader_head(request)->method, "CONNECT"))
        result = serve_connect(task, session, request, &error);
    else if (result == 0)
        result = serve_request(task, session, request, &error);
    else if (result != -EPROTO)
        result = OVER;
    if (result < 0 && !task_is_cancelled(task))
        refuse(task, session, reader_head(request), result, error.text);
    reader_free(request);
    return result;
}

/* Closing with input unread would reset the connection, and lose the last reply with it. */
static void linger(struct task *task, struct peer *client)
{
    const int64_t deadline = clock_ms() + LINGER_MS;
    peer_finish(client);
    do
        buf_free(peer_input(client));
    while (clock_ms() < deadline && peer_fill(task, client, deadline) == 0);
}

void session_serve(struct task *task, struct session_rules *rules, int fd)
{
    struct session session = {
        .task = task, .rules = rules, .client = peer_new(task_loop(task), fd)};
    list_append(&rules->sessions, &session.link);
    while (!task_is_cancelled(task) && serve_next(task, &session) == GO_ON)
        continue;
    dial_hang_up(&session.line);
    if (!task_is_cancelled(task))
        linger(task, session.client);
    list_remove(&rules->sessions, &session.link);
    peer_free(session.client);
}

void session_review(struct session_rules *rules)
{
    LIST_EACH (session, &rules->sessions, struct session, link)
        if (session->action != POLICY_DENY && judge(session).action != session->action)
            task_cancel(session->task);
}
