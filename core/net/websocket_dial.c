/* The client's side of the upgrade. */
#include "core/net/websocket_state.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>

enum { URL_LIMIT = 2000 }; /* the library cuts a longer one */

static int add_bearer(const struct websocket *socket, struct lws *wsi, uint8_t **at, size_t room)
{
    if (!socket->bearer)
        return 0;
    char *value = mem_format("Bearer %s", socket->bearer);
    const int failed =
        lws_add_http_header_by_name(wsi, (const uint8_t *)"Authorization:", (const uint8_t *)value,
                                    (int)strlen(value), at, *at + room);
    free(value);
    return failed;
}

static void on_refused(struct websocket *socket, struct lws *wsi, const char *reason)
{
    const int status = (int)lws_http_client_http_response(wsi);
    if (status >= 300)
        socket->status = status;
    char pause[16];
    int64_t seconds = 0;
    if (status >= 300 && lws_hdr_copy(wsi, pause, sizeof pause, WSI_TOKEN_HTTP_RETRY_AFTER) > 0)
        units_parse_count(pause, 0, INT32_MAX, &seconds, NULL);
    socket->retry_after_ms = seconds * 1000;
    reason = reason ? reason : "the connection failed";
    websocket_note_closed(socket, ROUTE_NOT_SENT, reason);
}

int websocket_dial_event(struct websocket *socket, struct lws *wsi,
                         enum lws_callback_reasons reason, void *in, size_t length)
{
    if (reason == LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER)
        return add_bearer(socket, wsi, in, length);
    /* The library then refuses it, without saying why. `length` is OpenSSL's verdict. */
    if (reason == LWS_CALLBACK_OPENSSL_PERFORM_SERVER_CERT_VERIFICATION && length == 0)
        error_format(&socket->failure, ROUTE_UNTRUSTED,
                     "the certificate is for another name, or from an unknown authority");
    if (reason == LWS_CALLBACK_CLIENT_ESTABLISHED)
        websocket_note_open(socket);
    if (reason == LWS_CALLBACK_CLIENT_CONNECTION_ERROR)
        on_refused(socket, wsi, in);
    return 0;
}

static void try_address(struct task *task, struct websocket *socket,
                        struct lws_client_connect_info *info, int64_t deadline)
{
    socket->failure.code = 0;
    info->opaque_user_data = socket;
    struct lws *wsi = lws_client_connect_via_info(info);
    if (!wsi)
        websocket_note_closed(socket, ROUTE_NOT_SENT, "cannot connect");
    socket->wsi = socket->failure.code == 0 ? wsi : NULL;
    while (socket->wsi && socket->status == 0) {
        const int waited = condition_wait(task, &socket->changed, deadline);
        if (waited == -ECANCELED)
            websocket_hang_up(socket, waited, "interrupted");
        else if (waited < 0)
            websocket_hang_up(socket, ROUTE_SILENT, "the connection timed out");
    }
}

static int dial(struct task *task, struct hub *hub, const struct route *route,
                const struct url *url, struct websocket *socket, struct error *error)
{
    const bool secure = text_equals(url->scheme, "https");
    char *authority = url_authority(url);
    struct lws_client_connect_info info = {
        .address = url->host,
        .port = url->port,
        .path = url->target,
        .host = secure && url->port == 443 ? url->host : authority,
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT | (secure ? LCCSCF_USE_SSL : 0),
        .alpn = "http/1.1",
    };
    struct strings addresses = {0};
    int result = hub_prepare(task, hub, route, &info, &addresses, error);
    const int64_t deadline = clock_ms() + route->patience_ms;
    for (size_t i = 0; result == 0 && socket->status == 0; i++) {
        info.address = addresses.items[i];
        try_address(task, socket, &info, deadline);
        if (socket->status == 0 &&
            (socket->failure.code != ROUTE_NOT_SENT || i + 1 == addresses.count))
            result = error_from(error, &socket->failure);
    }
    strings_free(&addresses);
    free(authority);
    return result;
}

int websocket_dial(struct task *task, struct hub *hub, const struct route *route,
                   struct websocket **socket, struct websocket_answer *answer, struct error *error)
{
    struct websocket *dialed = MEM_NEW(struct websocket);
    dialed->bearer = route->bearer;
    dialed->message_limit = WEBSOCKET_MESSAGE_LIMIT;
    dialed->patience_ms = route->patience_ms;
    struct url url;
    int result = url_parse(route->url, &url, error);
    if (result == 0 && strlen(url.target) > URL_LIMIT)
        result = error_set(error, ENAMETOOLONG, "a WebSocket's URL may have %d bytes", URL_LIMIT);
    if (result == 0)
        result = dial(task, hub, route, &url, dialed, error);
    url_free(&url);
    dialed->bearer = NULL;
    *answer = (struct websocket_answer){dialed->status, dialed->retry_after_ms};
    *socket = result == 0 && answer->status == 101 ? dialed : NULL;
    if (!*socket)
        websocket_close(dialed);
    return result;
}
