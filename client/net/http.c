#include "client/net/http.h"

#include "build_config.h"
#include "client/net/http_internal.h"
#include "core/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <string.h>
#include <strings.h>

enum {
    REFUSAL_LIMIT = 64 * 1024,
    PROGRESS_STEP = 1024, /* less than this is no progress, so a drip cannot hold a call open */
    BUFFER_SIZE = 256 * 1024,
    IDLE_CONNECTION_SECONDS = 50, /* below the idle limits of common proxies */
};

static void note_progress(struct http_exchange *exchange, size_t bytes)
{
    exchange->moved_since_progress += bytes;
    if (exchange->moved_since_progress >= PROGRESS_STEP) {
        exchange->moved_since_progress = 0;
        exchange->progress_at = clock_ms();
    }
}

static void tell(const struct body_progress *progress, uint64_t bytes)
{
    if (progress->moved)
        progress->moved(progress->context, bytes);
}

int http_exchange_status(const struct http_exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->transfer.handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static int keep_body(struct http_exchange *exchange, const char *bytes, size_t length)
{
    struct body_sink *sink = exchange->request->sink;
    const uint64_t limit = sink->limit > 0 ? SMALLER(sink->limit, BODY_LIMIT) : BODY_LIMIT;
    curl_off_t announced = 0;
    curl_easy_getinfo(exchange->transfer.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    if (sink->size + length > limit || announced > (curl_off_t)limit)
        return error_set(&exchange->failure, EFBIG, "the reply passes the limit of %" PRIu64 " %s",
                         limit % (1 << 20) ? limit : limit >> 20,
                         limit % (1 << 20) ? "bytes" : "MiB");
    if (sink->buf)
        buf_append(sink->buf, bytes, length);
    else if (file_write_at(sink->fd, bytes, length, (int64_t)(sink->offset + sink->size),
                           &exchange->failure) < 0)
        return exchange->failure.code;
    sink->size += length;
    tell(&sink->progress, sink->size);
    return 0;
}

size_t http_exchange_on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http_exchange *exchange = context;
    const size_t length = size * count;
    note_progress(exchange, length);
    if (http_exchange_status(exchange) / 100 == 2)
        return keep_body(exchange, bytes, length) == 0 ? length : 0;
    buf_append(&exchange->reply->refusal, bytes, length);
    return exchange->reply->refusal.length < REFUSAL_LIMIT ? length : 0;
}

static size_t on_upload(char *bytes, size_t size, size_t count, void *context)
{
    struct http_exchange *exchange = context;
    const struct body_source *source = exchange->request->source;
    const size_t length = SMALLER(size * count, source->size - exchange->uploaded);
    if (source->bytes)
        memcpy(bytes, (const char *)source->bytes + exchange->uploaded, length);
    else if (file_read_at(source->fd, bytes, length, (int64_t)(source->offset + exchange->uploaded),
                          &exchange->failure) < 0)
        return CURL_READFUNC_ABORT;
    exchange->uploaded += length;
    note_progress(exchange, length);
    tell(&source->progress, exchange->uploaded);
    return length;
}

static int on_rewind(void *context, curl_off_t offset, int origin)
{
    (void)origin;
    struct http_exchange *exchange = context;
    exchange->uploaded = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

/* When a kept connection closes without a reply libcurl sends again, which could run it twice. */
static int before_sending(void *context, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct http_exchange *exchange = context;
    return exchange->times_sent++ == 0 || exchange->request->repeatable ? CURL_PREREQFUNC_OK
                                                                        : CURL_PREREQFUNC_ABORT;
}

/* With little unsent data in the kernel, what is handed over has nearly left: that is progress. */
static int on_new_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    const int unsent = BUFFER_SIZE;
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof(unsent));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

void http_exchange_add_header(struct http_exchange *exchange, const char *start, const char *rest)
{
    char *line = mem_format("%s%s", start, rest);
    exchange->headers = mem_require(curl_slist_append(exchange->headers, line));
    free(line);
}

static void set_route(CURL *handle, const struct route *route)
{
    curl_easy_setopt(handle, CURLOPT_URL, route->url);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_PROXY, route->proxy ? route->proxy : "");
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    if (route->ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, route->ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    /* A connection for each call in flight: one stalled transfer then holds up no other. */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, (long)IDLE_CONNECTION_SECONDS);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* never wait for the resolver's thread */
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "easel/" EASEL_VERSION);
}

static void set_upload(CURL *handle, struct http_exchange *exchange)
{
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->request->source->size);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, on_rewind);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, exchange);
    http_exchange_add_header(exchange, "Content-Type: ", exchange->request->content_type);
    http_exchange_add_header(exchange, "Expect:", "");
}

void http_exchange_prepare(struct http_exchange *exchange)
{
    const struct http_request *request = exchange->request;
    CURL *handle = exchange->transfer.handle = mem_require(curl_easy_init());
    set_route(handle, &request->route);
    if (request->source)
        set_upload(handle, exchange);
    if (request->route.bearer)
        http_exchange_add_header(exchange, "Authorization: Bearer ", request->route.bearer);
    for (char *const *each = request->headers; each && *each; each++)
        http_exchange_add_header(exchange, *each, "");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)request->fresh_connection);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, http_exchange_on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->curl_text);
}

static int await_end(struct task *task, struct http_exchange *exchange)
{
    const struct http_request *request = exchange->request;
    while (!exchange->transfer.done) {
        const int64_t limit =
            SMALLER(exchange->progress_at + request->route.timeout_ms, request->deadline);
        if (clock_ms() >= limit)
            return -ETIMEDOUT;
        if (condition_wait(task, &exchange->transfer.ended, limit) == -ECANCELED)
            return -ECANCELED;
    }
    return 0;
}

void http_exchange_read_headers(const struct http_exchange *exchange, struct http_reply *reply)
{
    CURL *handle = exchange->transfer.handle;
    reply->status = http_exchange_status(exchange);
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after_ms = SMALLER(LARGER(seconds, 0), INT32_MAX) * 1000;
    strings_free(&reply->headers);
    for (struct curl_header *each = NULL;
         (each = curl_easy_nextheader(handle, CURLH_HEADER, -1, each));) {
        strings_add(&reply->headers, each->name);
        strings_add(&reply->headers, each->value);
    }
}

int http_exchange_explain(const struct http_exchange *exchange, int waited, struct error *error)
{
    const CURLcode code = exchange->transfer.result;
    const char *text = *exchange->curl_text ? exchange->curl_text : curl_easy_strerror(code);
    if (waited == -ECANCELED)
        return error_set(error, ECANCELED, "interrupted");
    if (exchange->failure.code < 0)
        return error_from(error, &exchange->failure);
    /* A refusal stands, whatever became of its body. */
    if ((waited == 0 && code == CURLE_OK) || exchange->reply->status >= 300)
        return 0;
    if (waited < 0)
        return error_set(error, exchange->times_sent ? ROUTE_SILENT : ROUTE_NOT_SENT,
                         "the %s timed out", exchange->times_sent ? "request" : "connection");
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_set(error, ROUTE_UNTRUSTED, "%s", text);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        text = "the connection closed without a reply";
    return error_set(error, exchange->times_sent ? ROUTE_CUT : ROUTE_NOT_SENT, "%s", text);
}

void http_exchange_finish(struct multi *multi, struct http_exchange *exchange)
{
    multi_remove(multi, &exchange->transfer);
    curl_easy_cleanup(exchange->transfer.handle);
    curl_slist_free_all(exchange->headers);
}

int http_send(struct task *task, struct multi *multi, const struct http_request *request,
              struct http_reply *reply, struct error *error)
{
    *reply = (struct http_reply){0};
    if (request->source && request->source->size > BODY_LIMIT)
        return error_set(error, EFBIG, "the service takes at most 32 MiB in one request");
    request->sink->size = 0;
    if (request->sink->buf)
        buf_truncate(request->sink->buf, 0);

    struct http_exchange exchange = {.request = request, .reply = reply, .progress_at = clock_ms()};
    http_exchange_prepare(&exchange);
    multi_add(multi, &exchange.transfer);
    const int waited = await_end(task, &exchange);
    http_exchange_read_headers(&exchange, reply);
    const int result = http_exchange_explain(&exchange, waited, error);
    http_exchange_finish(multi, &exchange);
    return result;
}

const char *http_header(const struct http_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->headers.count; i += 2) {
        if (strcasecmp(reply->headers.items[i], name) == 0)
            return reply->headers.items[i + 1];
    }
    return NULL;
}

void http_reply_free(struct http_reply *reply)
{
    strings_free(&reply->headers);
    buf_free(&reply->refusal);
}
