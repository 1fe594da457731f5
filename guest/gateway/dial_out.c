#include "guest/gateway/dial_out.h"

#include "core/base/places.h"
#include "core/base/text.h"
#include "core/net/pairing.h"
#include "core/net/proxy.h"
#include "core/net/url.h"
#include "core/net/websocket_dial.h"
#include "guest/gateway/gateway.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { TIMEOUT_MS = 10000, FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 2000 };

struct caller {
    struct tls_cache *tls;
    struct route route;
    struct pairing pairing;
    struct gateway *gateway;
    bool is_connected;
};

/* One connection always stands ready. A request turns it into a link, and another is dialled. */
static int stand_ready(struct task *task, struct caller *caller, struct error *error)
{
    struct websocket *socket = NULL;
    struct buf request = {0};
    struct websocket_answer answer;
    int result = websocket_dial(task, caller->tls, &caller->route, NULL, &socket, &answer, error);
    if (result == 0 && !socket)
        result = error_set(error, EPROTO, "the listener answered %d", answer.status);
    if (result == 0)
        result = pairing_offer(task, socket, &caller->pairing, error);
    if (result == 0 && !caller->is_connected)
        fputs("easel-gateway: connected\n", stderr);
    caller->is_connected = result == 0;
    if (result == 0)
        result = websocket_receive(task, socket, CLOCK_NEVER, &request, error);
    if (result == 0)
        gateway_serve(caller->gateway, socket, &request);
    else
        websocket_close(socket);
    buf_free(&request);
    return result;
}

static int keep_calling(struct task *task, struct caller *caller, struct error *error)
{
    for (int64_t pause = 0; task_sleep(task, pause) == 0;) {
        const int result = stand_ready(task, caller, error);
        if (result == PAIRING_WRONG) /* as is a certificate that did not pass */
            return result;
        if (result < 0 && result != -ECANCELED && pause == 0)
            fprintf(stderr, "easel-gateway: %s; trying again\n", error->text);
        if (result == 0 || caller->is_connected)
            pause = result == 0 ? 0 : FIRST_PAUSE_MS;
        else
            pause = SMALLER(LARGER(pause * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    }
    return -ECANCELED;
}

static int as_http(const char *url, char **http, struct error *error)
{
    if (!text_starts_with(url, "ws://") && !text_starts_with(url, "wss://"))
        return error_set(error, EINVAL, "give a URL such as wss://HOST:PORT");
    *http = mem_format("http%s", url + strlen("ws"));
    if (url_check_endpoint(*http, NULL) < 0)
        return error_set(error, EINVAL, "give wss://HOST:PORT: plain ws is for loopback only");
    return 0;
}

static int find_key(const char *url, char **path, struct error *error)
{
    char *folder = NULL;
    const int result = places_directory(PLACE_STATE, "gateway", &folder, error);
    if (result == 0)
        *path = mem_format("%s/%016" PRIx64, folder, XXH3_64bits(url, strlen(url)));
    free(folder);
    return result;
}

int dial_out_run(struct task *task, const char *url, const char *ca_file, const char *code,
                 struct error *error)
{
    struct caller caller = {.tls = tls_cache_new()};
    char *http = NULL;
    char *key_path = NULL;
    int result = as_http(url, &http, error);
    if (result == 0)
        result = find_key(url, &key_path, error);
    if (result == 0)
        result = pairing_open(&caller.pairing, key_path, error);
    if (result == 0 && code)
        result = pairing_take_code(&caller.pairing, code, error);
    if (result == 0 && !code && !caller.pairing.key.is_set)
        result = error_set(error, EINVAL, "not paired with that URL yet: add --pair");
    if (result == 0)
        result = gateway_open(task_loop(task), false, &caller.gateway, error);
    char *proxy = result == 0 ? proxy_for(http) : NULL;
    caller.route = (struct route){http, NULL, ca_file, proxy, TIMEOUT_MS};
    if (result == 0)
        result = keep_calling(task, &caller, error);
    gateway_close(task, caller.gateway);
    tls_cache_free(caller.tls);
    free(proxy);
    free(key_path);
    free(http);
    return result;
}
