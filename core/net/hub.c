#include "core/net/hub.h"

#include "core/base/map.h"
#include "core/base/text.h"
#include "core/net/resolve.h"
#include "core/net/websocket_state.h"

#include <string.h>

/* Real tokens pass the default header room of 4 KB, and the library then fails without a word. */
enum { BUFFER_SIZE = 64 * 1024, HEADER_ROOM = 32 * 1024, CLOSING_TURNS = 3 };

/*
 * By default the library pings after 5 minutes and hangs up 10 s later, even where it is we who
 * have stopped reading. websocket.c watches for silence itself.
 */
static const lws_retry_bo_t never_hang_up = {0};

struct hub {
    void *loops[1];
    struct lws_context *context;
    struct lws_protocols protocols[2];
    struct strings interfaces; /* the library keeps pointing at them */
    struct map *hosts;         /* by authority file and proxy */
};

struct hub *hub_new(uv_loop_t *loop)
{
    struct hub *hub = MEM_NEW(struct hub);
    hub->loops[0] = loop;
    hub->hosts = map_new();
    return hub;
}

int hub_start(struct hub *hub, struct error *error)
{
    if (hub->context)
        return 0;
    hub->protocols[0] = (struct lws_protocols){
        .name = "easel", .callback = websocket_on_event, .rx_buffer_size = BUFFER_SIZE};
    const struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .port = CONTEXT_PORT_NO_LISTEN,
        .foreign_loops = hub->loops,
        .pcontext = &hub->context,
        .user = hub,
        .pt_serv_buf_size = BUFFER_SIZE,
        .max_http_header_data2 = HEADER_ROOM,
        .fd_limit_per_thread = 4096,
        .timeout_secs = 3600, /* each dial keeps its own deadline */
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    hub->context = lws_create_context(&info);
    if (!hub->context)
        return error_set(error, ENOPKG,
                         "libwebsockets cannot use libuv: install libwebsockets-evlib-uv");
    return 0;
}

static struct lws_vhost *host_for(struct hub *hub, bool is_secure, const char *ca_file,
                                  const char *proxy)
{
    char *key = mem_format("%d\n%s\n%s", is_secure, ca_file ? ca_file : "", proxy ? proxy : "");
    struct lws_vhost *host = map_get_text(hub->hosts, key);
    const struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   (ca_file || !is_secure ? LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS : 0),
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = hub->protocols,
        .client_ssl_ca_filepath = ca_file,
        .http_proxy_address = "", /* keeps the library from reading http_proxy itself */
    };
    if (!host && (host = lws_create_vhost(hub->context, &info))) {
        if (proxy && lws_set_proxy(host, proxy) != 0)
            host = NULL;
        else
            map_put_text(hub->hosts, key, host);
    }
    free(key);
    return host;
}

/* As the library takes it: "user:password@address:port". */
static int resolve_proxy(struct task *task, const struct route *route, char **proxy,
                         struct error *error)
{
    struct url url;
    struct strings addresses = {0};
    int result = url_parse(route->proxy, &url, NULL);
    if (result < 0 || !text_equals(url.scheme, "http"))
        result = error_set(error, EPROTONOSUPPORT,
                           "terminals need an http:// proxy: change https_proxy or set no_proxy");
    if (result == 0)
        result = resolve_host(task, url.host, clock_ms() + route->patience_ms, &addresses, error);
    if (result == 0) {
        free(url.host);
        url.host = mem_string(addresses.items[0]);
        char *authority = url_authority(&url);
        *proxy = url.credentials ? mem_format("%s@%s", url.credentials, authority)
                                 : mem_string(authority);
        free(authority);
    }
    strings_free(&addresses);
    url_free(&url);
    return result;
}

int hub_prepare(struct task *task, struct hub *hub, const struct route *route,
                struct lws_client_connect_info *info, struct strings *addresses,
                struct error *error)
{
    char *proxy = NULL;
    int result = route->proxy ? resolve_proxy(task, route, &proxy, error)
                              : resolve_host(task, info->address, clock_ms() + route->patience_ms,
                                             addresses, error);
    if (proxy)
        strings_add(addresses, info->address);
    if (result == 0)
        result = hub_start(hub, error);
    if (result == 0 && !(info->vhost = host_for(hub, info->ssl_connection & LCCSCF_USE_SSL,
                                                route->ca_file, proxy)))
        result = error_set(error, EINVAL, "cannot set up a WebSocket: check ca_file and the proxy");
    info->context = hub->context;
    info->retry_and_idle_policy = &never_hang_up;
    info->local_protocol_name = hub->protocols[0].name;
    free(proxy);
    return result;
}

static int open_door(struct hub *hub, const struct hub_door *door, const char *address,
                     uint16_t port, void *owner, struct lws_vhost **host, struct error *error)
{
    const bool is_any = text_equals(address, "0.0.0.0") || text_equals(address, "::");
    const struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                   (door->cert_file ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0) |
                   (strchr(address, ':') ? 0 : LWS_SERVER_OPTION_DISABLE_IPV6),
        .iface = is_any ? NULL : address,
        .port = port,
        .protocols = hub->protocols,
        .ssl_cert_filepath = door->cert_file,
        .ssl_private_key_filepath = door->key_file,
        .alpn = "http/1.1",
        .http_proxy_address = "",
        .retry_and_idle_policy = &never_hang_up,
        .user = owner,
    };
    *host = lws_create_vhost(hub->context, &info);
    if (*host)
        return 0;
    return error_set(error, EADDRINUSE,
                     "cannot listen on %s: check that the address is this machine's and is free%s",
                     door->address,
                     door->cert_file ? ", and that cert_file and key_file are a readable pair"
                                     : "");
}

int hub_listen(struct task *task, struct hub *hub, const struct hub_door *door, void *owner,
               struct lws_vhost **host, struct error *error)
{
    struct url url;
    struct strings found = {0};
    int result = url_parse_address(door->address, &url, error);
    if (result == 0)
        result = resolve_host(task, url.host, CLOCK_NEVER, &found, error);
    if (result == 0)
        result = hub_start(hub, error);
    if (result == 0) {
        strings_add(&hub->interfaces, found.items[0]);
        result = open_door(hub, door, hub->interfaces.items[hub->interfaces.count - 1], url.port,
                           owner, host, error);
    }
    strings_free(&found);
    url_free(&url);
    return result;
}

static void free_watcher(uv_handle_t *handle)
{
    free(handle);
}

struct search {
    const struct lws *wsi;
    uv_poll_t *watcher;
};

static void match_watcher(uv_handle_t *handle, void *argument)
{
    struct search *search = argument;
    if (handle->type == UV_POLL && handle->data == search->wsi && !uv_is_closing(handle))
        search->watcher = (uv_poll_t *)handle;
}

uv_poll_t *hub_watcher(struct lws *wsi)
{
    const struct hub *hub = lws_context_user(lws_get_context(wsi));
    struct search search = {.wsi = wsi};
    uv_walk(hub->loops[0], match_watcher, &search);
    return search.watcher;
}

/* When connect() itself fails, as it does without a network, version 4.1 forgets its watcher. */
void hub_release(struct lws *wsi)
{
    uv_poll_t *orphan = lws_get_socket_fd(wsi) < 0 ? hub_watcher(wsi) : NULL;
    if (orphan)
        uv_close((uv_handle_t *)orphan, free_watcher);
}

/* On a foreign loop the first call closes the handles, and one after their end frees the rest. */
void hub_close(struct task *task, struct hub *hub)
{
    if (hub->context) {
        lws_context_destroy(hub->context);
        task_shield(task);
        for (int turn = 0; turn < CLOSING_TURNS; turn++)
            task_sleep(task, 1);
        task_unshield(task);
        if (hub->context)
            lws_context_destroy(hub->context);
    }
    map_free(hub->hosts, NULL);
    strings_free(&hub->interfaces);
    free(hub);
}
