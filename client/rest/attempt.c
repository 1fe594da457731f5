#include "client/rest/attempt.h"

#include "client/net/http.h"
#include "client/rest/spare.h"
#include "client/sandbox/internal.h"
#include "core/base/text.h"
#include "core/net/proxy.h"
#include "core/net/websocket_dial.h"

#include <inttypes.h>
#include <string.h>

enum {
    JSON_TIMEOUTS = 4, /* a JSON reply that never ends is given up after so many times `timeout` */
};

static const struct service *service_of(const struct provider *provider)
{
    return provider_kind(provider)->service;
}

static int build_url(const struct provider *provider, const struct call *call,
                     const struct destination *destination, struct buf *url, struct error *error)
{
    buf_printf(url, "%s%s", destination->endpoint, destination->prefix ? destination->prefix : "");
    if (call->sandbox)
        buf_printf(url, "/sandboxes/%s", sandbox_id(call->sandbox));
    buf_append_text(url, call->path ? call->path : "");
    if (call->link) {
        char *followed = url_follow(buf_text(url), call->link);
        if (!followed)
            return error_set(error, EPROTO,
                             "the service's paging link leads to another host, which gets no "
                             "token: check the endpoint setting");
        buf_truncate(url, 0);
        buf_append_text(url, followed);
        free(followed);
    }
    if (service_of(provider)->finish_url)
        service_of(provider)->finish_url(provider, url);
    return 0;
}

static int upgrade(struct task *task, struct provider *provider, const struct route *route,
                   struct websocket **socket, struct http_reply *reply, struct error *error)
{
    struct websocket_answer answer;
    struct tls_cache *tls = client_tls(provider->client);
    struct peer *spare = spare_take(task, provider);
    int result = websocket_dial(task, tls, route, spare, socket, &answer, error);
    /* A server may have grown tired of waiting, and hung up or said so. */
    if (spare && (result == ROUTE_NOT_SENT || answer.status == 408))
        result = websocket_dial(task, tls, route, NULL, socket, &answer, error);
    reply->status = answer.status;
    reply->retry_after_ms = answer.retry_after_ms;
    return result;
}

static int exchange(struct task *task, struct provider *provider, const struct call *call,
                    const struct attempt *attempt, const char *url, struct buf *body,
                    struct http_reply *reply, struct error *error)
{
    const struct service *service = service_of(provider);
    const char *token = attempt->destination.token;
    char *proxy = service->is_direct ? NULL : proxy_for(url);
    struct strings headers = {0};
    if (service->token_header)
        strings_adopt(&headers, mem_format("%s: %s", service->token_header, token));
    if (call->header)
        strings_add(&headers, call->header);
    char *json = call->json ? json_print(call->json) : NULL;
    const struct body_source json_source = {.bytes = json, .size = json ? strlen(json) : 0};
    const bool moves_a_file = call->sink || call->source;
    const struct http_request request = {
        .route = {url, service->token_header ? NULL : token, provider->settings->ca_file, proxy,
                  attempt->timeout_ms},
        .method = call->method,
        .headers = headers.items,
        .content_type = json ? "application/json" : "application/octet-stream",
        .source = json ? &json_source : call->source,
        .sink = call->sink ? call->sink : &(struct body_sink){.buf = body},
        .deadline = moves_a_file ? CLOCK_NEVER : clock_ms() + JSON_TIMEOUTS * attempt->timeout_ms,
        .repeatable = call->repeatable,
        .fresh_connection = attempt->fresh_connection,
    };
    const int result =
        call->socket ? upgrade(task, provider, &request.route, call->socket, reply, error)
                     : http_send(task, client_multi(provider->client), &request, reply, error);
    strings_free(&headers);
    free(json);
    free(proxy);
    return result;
}

static int explain_transport(const struct call *call, struct attempt *attempt, int code,
                             struct error *error)
{
    attempt->timed_out = code == ROUTE_SILENT;
    attempt->outcome = OUTCOME_UNKNOWN;
    if (code == ROUTE_SILENT || code == ROUTE_CUT)
        return error_prefix(error, SANDBOX_UNSURE, "no answer from the service");
    attempt->outcome = code == ROUTE_NOT_SENT ? OUTCOME_NOT_YET : OUTCOME_REFUSED;
    if (code == ROUTE_NOT_SENT)
        return error_prefix(error, SANDBOX_UNREACHABLE,
                            "cannot reach %s (check the network, the proxy and the endpoint)",
                            attempt->destination.endpoint);
    if (code == ROUTE_UNTRUSTED)
        return error_prefix(error, SANDBOX_NO_ENTRY,
                            "the TLS certificate of %s is not trusted (check endpoint and ca_file)",
                            attempt->destination.endpoint);
    if (code != -EFBIG || call->sink || call->status / 100 != 2 || strcmp(call->method, "GET") == 0)
        return code;
    attempt->outcome = OUTCOME_UNKNOWN;
    return error_prefix(error, SANDBOX_UNSURE, "no usable answer from the service");
}

static bool may_quote(const struct call *call, const char *token, const char *text)
{
    bool safe = text && !text_leaks(text, token);
    for (size_t i = 0; safe && call->secrets && i < call->secrets->count; i++)
        safe = !text_leaks(text, call->secrets->items[i]);
    return safe;
}

static int explain_refusal(struct provider *provider, const struct call *call, const char *token,
                           const struct verdict *verdict, struct error *error)
{
    if (verdict->failure == SANDBOX_NO_ENTRY)
        return service_of(provider)->explain_denial(provider, token, call->status, error);
    if (call->status / 100 == 3)
        return error_set(
            error, verdict->failure,
            "the service redirects (%d), which easel never follows: check the endpoint",
            call->status);
    char detail[VERDICT_DETAIL_SIZE] = "";
    if (!call->is_private && may_quote(call, token, verdict->detail) &&
        !text_equals(verdict->detail, verdict->code))
        text_shorten(detail, sizeof(detail), verdict->detail);
    const char *mend = verdict->mend;
    const char *code = may_quote(call, token, verdict->code) ? verdict->code : "";
    return error_set(error, verdict->failure, "the service answered %d%s%s%s%s%s%s%s", call->status,
                     *code ? " " : "", code, *detail ? ": " : "", detail, mend ? " (" : "",
                     mend ? mend : "", mend ? ")" : "");
}

static bool names_any(const cJSON *refusal, const char *const *words)
{
    while (words && *words && !json_mentions(refusal, *words))
        words++;
    return words && *words;
}

static int judge(struct provider *provider, struct call *call, struct attempt *attempt,
                 const struct http_reply *reply, struct buf *body, struct error *error)
{
    cJSON *json = json_parse(buf_text(body), body->length);
    const struct verdict verdict = service_of(provider)->judge(reply, json, !body->length);
    attempt->outcome = verdict.outcome;
    attempt->retry_after_ms = LARGER(verdict.retry_after_ms, reply->retry_after_ms);
    call->kind = verdict.failure == -EINVAL && names_any(json, call->optional) ? ERROR_UNKNOWN_PART
                                                                               : verdict.kind;
    int result = 0;
    if (verdict.outcome != OUTCOME_DONE) {
        result = explain_refusal(provider, call, attempt->destination.token, &verdict, error);
        result = error_mark(error, result, call->kind);
    } else if (call->wants_json && !cJSON_IsObject(json) && !cJSON_IsArray(json)) {
        attempt->outcome = OUTCOME_UNKNOWN;
        result =
            error_set(error, SANDBOX_UNSURE, "the service's reply is garbled or too intricate");
    }
    if (result == 0)
        call->reply = json;
    else
        cJSON_Delete(json);
    return result;
}

int attempt_send(struct task *task, struct provider *provider, struct call *call,
                 struct attempt *attempt, struct error *error)
{
    struct buf url = {0};
    struct buf body = {0};
    struct http_reply reply = {0};
    const int64_t started = clock_ms();
    attempt->outcome = OUTCOME_REFUSED;
    int result = build_url(provider, call, &attempt->destination, &url, error);
    if (result == 0) {
        result = exchange(task, provider, call, attempt, buf_text(&url), &body, &reply, error);
        call->status = reply.status;
        client_log(provider->client, "%s %s: %d%s%s, %" PRId64 " ms", call->method, buf_text(&url),
                   reply.status, result < 0 ? " " : "", result < 0 ? strerror(-result) : "",
                   clock_ms() - started);
        result = result < 0 ? explain_transport(call, attempt, result, error)
                            : judge(provider, call, attempt, &reply,
                                    reply.status / 100 == 2 ? &body : &reply.refusal, error);
    }
    http_reply_free(call->whole_reply ? call->whole_reply : &reply);
    if (call->whole_reply)
        *call->whole_reply = reply;
    buf_free(&body);
    buf_free(&url);
    return result;
}
