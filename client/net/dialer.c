#include "client/net/dialer.h"

#include "client/net/resolve.h"
#include "core/base/map.h"
#include "core/base/text.h"

#include <string.h>

/* Real tokens pass the default header room of 4 KB, and the library then fails without a word. */
enum { BUFFER_SIZE = 64 * 1024, HEADER_ROOM = 32 * 1024, CLOSING_TURNS = 3 };

struct dialer {
    void *loops[1];
    struct lws_context *context;
    struct lws_protocols protocols[2];
    struct map *hosts; /* by authority file and proxy */
};

struct dialer *dialer_new(uv_loop_t *loop)
{
    struct dialer *dialer = MEM_NEW(struct dialer);
    dialer->loops[0] = loop;
    dialer->hosts = map_new();
    return dialer;
}

static int make_context(struct dialer *dialer, lws_callback_function *callback, struct error *error)
{
    dialer->protocols[0] = (struct lws_protocols){
        .name = "easel", .callback = callback, .rx_buffer_size = BUFFER_SIZE};
    const struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .port = CONTEXT_PORT_NO_LISTEN,
        .foreign_loops = dialer->loops,
        .pcontext = &dialer->context,
        .pt_serv_buf_size = BUFFER_SIZE,
        .max_http_header_data2 = HEADER_ROOM,
        .fd_limit_per_thread = 4096,
        .timeout_secs = 3600, /* each dial keeps its own deadline */
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    dialer->context = lws_create_context(&info);
    if (!dialer->context)
        return error_set(error, ENOPKG,
                         "libwebsockets cannot use libuv: install libwebsockets-evlib-uv");
    return 0;
}

static struct lws_vhost *host_for(struct dialer *dialer, const char *ca_file, const char *proxy)
{
    char *key = mem_format("%s\n%s", ca_file ? ca_file : "", proxy ? proxy : "");
    struct lws_vhost *host = map_get_text(dialer->hosts, key);
    const struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   (ca_file ? LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS : 0),
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = dialer->protocols,
        .client_ssl_ca_filepath = ca_file,
        .http_proxy_address = "", /* keeps the library from reading http_proxy itself */
    };
    if (!host && (host = lws_create_vhost(dialer->context, &info))) {
        if (proxy && lws_set_proxy(host, proxy) != 0)
            host = NULL;
        else
            map_put_text(dialer->hosts, key, host);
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

int dialer_prepare(struct task *task, struct dialer *dialer, lws_callback_function *callback,
                   const struct route *route, struct lws_client_connect_info *info,
                   struct strings *addresses, struct error *error)
{
    char *proxy = NULL;
    int result = route->proxy ? resolve_proxy(task, route, &proxy, error)
                              : resolve_host(task, info->address, clock_ms() + route->patience_ms,
                                             addresses, error);
    if (proxy)
        strings_add(addresses, info->address);
    if (result == 0 && !dialer->context)
        result = make_context(dialer, callback, error);
    if (result == 0 && !(info->vhost = host_for(dialer, route->ca_file, proxy)))
        result = error_set(error, EINVAL, "cannot set up a WebSocket: check ca_file and the proxy");
    info->context = dialer->context;
    info->local_protocol_name = dialer->protocols[0].name;
    free(proxy);
    return result;
}

/* On a foreign loop the first call closes the handles, and one after their end frees the rest. */
void dialer_close(struct task *task, struct dialer *dialer)
{
    if (dialer->context) {
        lws_context_destroy(dialer->context);
        task_shield(task);
        for (int turn = 0; turn < CLOSING_TURNS; turn++)
            task_sleep(task, 1);
        task_unshield(task);
        if (dialer->context)
            lws_context_destroy(dialer->context);
    }
    map_free(dialer->hosts, NULL);
    free(dialer);
}
