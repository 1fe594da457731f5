#include "core/net/websocket_dial.h"

#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/net/peer.h"
#include "core/net/resolve.h"
#include "core/net/upgrade.h"
#include "core/net/url.h"

#include <string.h>

struct dial {
    const struct route *route;
    struct url url;
    int64_t deadline;
    struct peer *peer;
};

static int connect_to(struct task *task, struct dial *dial, const struct url *url,
                      struct error *error)
{
    struct strings addresses = {0};
    int result =
        resolve_host(task, url->host, clock_ms() + dial->route->timeout_ms, &addresses, error);
    dial->deadline = clock_ms() + dial->route->timeout_ms;
    for (size_t i = 0; i < addresses.count && !dial->peer; i++) {
        /* One that does not answer leaves the others their share of the time. */
        const int64_t share = (dial->deadline - clock_ms()) / (int64_t)(addresses.count - i);
        result = peer_connect(task, addresses.items[i], url->port, clock_ms() + share, &dial->peer);
        if (result < 0)
            error_format(error, result, "cannot connect: %s", strerror(-result));
    }
    strings_free(&addresses);
    return result;
}

/* Ends the request, sends it and reads the head of the final response. The caller frees that. */
static int exchange(struct task *task, struct dial *dial, struct buf *request,
                    struct reader **response, struct error *error)
{
    buf_append_text(request, "\r\n");
    peer_write(task, dial->peer, request->data, request->length);
    buf_free(request);
    for (;;) {
        *response = reader_new(READER_BODILESS_RESPONSE);
        const int result =
            peer_read_until(task, dial->peer, *response, READER_AT_END, dial->deadline, error);
        const struct head *head = reader_head(*response);
        if (result < 0 || head->status / 100 != 1 || head->status == 101)
            return result;
        reader_free(*response);
    }
}

static int open_tunnel(struct task *task, struct dial *dial, const struct url *proxy,
                       struct error *error)
{
    char *authority = url_authority(&dial->url);
    struct buf request = {0};
    buf_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority, authority);
    if (proxy->credentials) {
        buf_append_text(&request, "Proxy-Authorization: Basic ");
        base64_encode(&request, proxy->credentials, strlen(proxy->credentials));
        buf_append_text(&request, "\r\n");
    }
    struct reader *response = NULL;
    int result = exchange(task, dial, &request, &response, error);
    if (result == 0 && reader_head(response)->status / 100 != 2)
        result = error_set(error, EIO, "the proxy answered %u", reader_head(response)->status);
    reader_free(response);
    free(authority);
    return result;
}

static int connect_through_proxy(struct task *task, struct dial *dial, struct error *error)
{
    struct url proxy;
    int result = url_parse(dial->route->proxy, &proxy, NULL);
    if (result < 0 || !text_equals(proxy.scheme, "http"))
        result = error_set(error, EPROTONOSUPPORT,
                           "terminals need an http:// proxy: change https_proxy or set no_proxy");
    if (result == 0)
        result = connect_to(task, dial, &proxy, error);
    if (result == 0)
        result = open_tunnel(task, dial, &proxy, error);
    url_free(&proxy);
    return result;
}

static bool is_secure(const struct dial *dial)
{
    return text_equals(dial->url.scheme, "https");
}

static int secure(struct task *task, struct dial *dial, struct tls_cache *cache,
                  struct error *error)
{
    SSL *tls = NULL;
    const int result = tls_new_client(cache, dial->route->ca_file, dial->url.host, &tls, error);
    return result < 0 ? ROUTE_UNTRUSTED
                      : peer_start_tls(task, dial->peer, tls, dial->deadline, error);
}

static void write_request(const struct dial *dial, const char *key, struct buf *request)
{
    char *host = url_authority(&dial->url);
    if (dial->url.port == (is_secure(dial) ? 443 : 80))
        *strrchr(host, ':') = '\0';
    buf_printf(request,
               "GET %s HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n",
               dial->url.target, host, key);
    if (dial->route->bearer)
        buf_printf(request, "Authorization: Bearer %s\r\n", dial->route->bearer);
    free(host);
}

static int upgrade(struct task *task, struct dial *dial, struct websocket_answer *answer,
                   struct error *error)
{
    const char *bearer = dial->route->bearer;
    if (bearer && !head_is_value(bearer, strlen(bearer)))
        return error_set(error, EINVAL, "the token has a control character");
    char *key = upgrade_new_key();
    struct buf request = {0};
    write_request(dial, key, &request);
    struct reader *response = NULL;
    int result = exchange(task, dial, &request, &response, error);
    const struct head *head = reader_head(response);
    if (result == 0 && head->status < 300 && !upgrade_is_granted(head, key))
        result = error_set(error, EPROTO, "the answer, %u, opens no WebSocket", head->status);
    int64_t seconds = 0;
    if (head_get(head, "Retry-After"))
        units_parse_count(head_get(head, "Retry-After"), 0, INT32_MAX, &seconds, NULL);
    if (result == 0)
        *answer = (struct websocket_answer){(int)head->status, seconds * 1000};
    reader_free(response);
    free(key);
    return result;
}

/* Nothing has been started at the other end, whatever the failure. */
static int judge(const struct task *task, const struct dial *dial, int code, struct error *error)
{
    if (task_is_cancelled(task))
        return error_set(error, ECANCELED, "interrupted");
    if (code != ROUTE_UNTRUSTED && dial->deadline && clock_ms() >= dial->deadline &&
        code != ROUTE_NOT_SENT)
        return error_set(error, ROUTE_SILENT, "the connection timed out");
    if (code != ROUTE_UNTRUSTED && code != -EPROTONOSUPPORT)
        code = ROUTE_NOT_SENT;
    if (error)
        error->code = code;
    return code;
}

static int reach(struct task *task, struct dial *dial, struct tls_cache *cache, struct error *error)
{
    const int result = dial->route->proxy ? connect_through_proxy(task, dial, error)
                                          : connect_to(task, dial, &dial->url, error);
    return result == 0 && is_secure(dial) ? secure(task, dial, cache, error) : result;
}

struct peer *websocket_connect(struct task *task, struct tls_cache *cache,
                               const struct route *route)
{
    struct dial dial = {.route = route};
    if (url_parse(route->url, &dial.url, NULL) < 0 || reach(task, &dial, cache, NULL) < 0) {
        peer_free(dial.peer);
        dial.peer = NULL;
    }
    url_free(&dial.url);
    return dial.peer;
}

int websocket_dial(struct task *task, struct tls_cache *cache, const struct route *route,
                   struct peer *connected, struct websocket **socket,
                   struct websocket_answer *answer, struct error *error)
{
    struct dial dial = {.route = route, .peer = connected};
    *answer = (struct websocket_answer){0};
    *socket = NULL;
    int result = url_parse(route->url, &dial.url, error);
    if (result < 0) {
        peer_free(connected);
        url_free(&dial.url);
        return result;
    }
    if (connected)
        dial.deadline = clock_ms() + route->timeout_ms;
    else
        result = reach(task, &dial, cache, error);
    if (result == 0)
        result = upgrade(task, &dial, answer, error);
    if (answer->status == 101)
        *socket = websocket_adopt(task_loop(task), dial.peer, true, route->timeout_ms);
    else
        peer_free(dial.peer);
    url_free(&dial.url);
    return result < 0 ? judge(task, &dial, result, error) : 0;
}
