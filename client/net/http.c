#include "client/net/http.h"

#include "build_config.h"
#include "client/net/multi.h"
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
    UNREAD_LIMIT = 1024 * 1024,
    IDLE_CONNECTION_SECONDS = 50, /* below the idle limits of common proxies */
};

struct exchange {
    struct multi_transfer transfer;
    const struct http_request *request;
    struct http_reply *reply;
    struct curl_slist *headers;
    uint32_t times_sent;
    uint64_t uploaded;
    uint64_t moved_since_progress;
    int64_t progress_at;
    struct error failure; /* of a callback */
    char curl_text[CURL_ERROR_SIZE];
};

struct http_stream {
    struct exchange exchange;
    struct http_request request;
    struct http_reply reply;
    struct multi *multi;
    struct buf unread;
    bool is_paused;
    struct buf unsent;
    bool has_whole_body;
};

static void note_progress(struct exchange *exchange, size_t bytes)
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

static int status_of(const struct exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->transfer.handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static int keep_body(struct exchange *exchange, const char *bytes, size_t length)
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

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    const size_t length = size * count;
    note_progress(exchange, length);
    if (status_of(exchange) / 100 == 2)
        return keep_body(exchange, bytes, length) == 0 ? length : 0;
    buf_append(&exchange->reply->refusal, bytes, length);
    return exchange->reply->refusal.length < REFUSAL_LIMIT ? length : 0;
}

static size_t on_upload(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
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
    struct exchange *exchange = context;
    exchange->uploaded = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

/* When a kept connection closes without a reply libcurl sends again, which could run it twice. */
static int before_sending(void *context, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct exchange *exchange = context;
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

static void add_header(struct exchange *exchange, const char *start, const char *rest)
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

static void set_upload(CURL *handle, struct exchange *exchange)
{
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->request->source->size);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, on_rewind);
    curl_easy_setopt(handle, CURLOPT_SEEKDATA, exchange);
    add_header(exchange, "Content-Type: ", exchange->request->content_type);
    add_header(exchange, "Expect:", "");
}

static void prepare(struct exchange *exchange)
{
    const struct http_request *request = exchange->request;
    CURL *handle = exchange->transfer.handle = mem_require(curl_easy_init());
    set_route(handle, &request->route);
    if (request->source)
        set_upload(handle, exchange);
    if (request->route.bearer)
        add_header(exchange, "Authorization: Bearer ", request->route.bearer);
    for (char *const *each = request->headers; each && *each; each++)
        add_header(exchange, *each, "");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)request->fresh_connection);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->curl_text);
}

static int await_end(struct task *task, struct exchange *exchange)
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

static void read_headers(const struct exchange *exchange, struct http_reply *reply)
{
    CURL *handle = exchange->transfer.handle;
    reply->status = status_of(exchange);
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

static int explain(const struct exchange *exchange, int waited, struct error *error)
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

static void finish(struct multi *multi, struct exchange *exchange)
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

    struct exchange exchange = {.request = request, .reply = reply, .progress_at = clock_ms()};
    prepare(&exchange);
    multi_add(multi, &exchange.transfer);
    const int waited = await_end(task, &exchange);
    read_headers(&exchange, reply);
    const int result = explain(&exchange, waited, error);
    finish(multi, &exchange);
    return result;
}

static size_t on_streamed_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http_stream *stream = CONTAINER_OF(context, struct http_stream, exchange);
    if (status_of(&stream->exchange) / 100 != 2)
        return on_body(bytes, size, count, context);
    stream->is_paused = stream->unread.length >= UNREAD_LIMIT;
    if (stream->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    buf_append(&stream->unread, bytes, size * count);
    condition_signal(&stream->exchange.transfer.ended);
    return size * count;
}

static size_t on_streamed_upload(char *bytes, size_t size, size_t count, void *context)
{
    struct http_stream *stream = context;
    const size_t length = SMALLER(size * count, stream->unsent.length);
    if (length == 0)
        return stream->has_whole_body ? 0 : CURL_READFUNC_PAUSE;
    memcpy(bytes, stream->unsent.data, length);
    buf_consume(&stream->unsent, length);
    condition_signal(&stream->exchange.transfer.ended);
    return length;
}

/* Such a body cannot be sent again, so it does not risk a kept connection that has died. */
static void set_streamed_upload(struct http_stream *stream)
{
    CURL *handle = stream->exchange.transfer.handle;
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_streamed_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, stream);
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, 1L);
    add_header(&stream->exchange, "Content-Type: ", stream->request.content_type);
    add_header(&stream->exchange, "Expect:", "");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, stream->exchange.headers);
}

struct http_stream *http_stream_open(struct multi *multi, const struct http_request *request)
{
    struct http_stream *stream = MEM_NEW(struct http_stream);
    stream->request = *request;
    stream->multi = multi;
    stream->exchange = (struct exchange){.request = &stream->request, .reply = &stream->reply};
    prepare(&stream->exchange);
    curl_easy_setopt(stream->exchange.transfer.handle, CURLOPT_WRITEFUNCTION, on_streamed_body);
    if (!request->source)
        set_streamed_upload(stream);
    multi_add(multi, &stream->exchange.transfer);
    return stream;
}

int http_stream_read(struct task *task, struct http_stream *stream, struct buf *out,
                     int64_t deadline, struct error *error)
{
    struct multi_transfer *transfer = &stream->exchange.transfer;
    int waited = 0;
    while (stream->unread.length == 0 && !transfer->done && waited == 0)
        waited = condition_wait(task, &transfer->ended, deadline);
    if (stream->unread.length == 0) {
        read_headers(&stream->exchange, &stream->reply);
        const int result = explain(&stream->exchange, waited, error);
        return result < 0 ? result : error_set(error, ENODATA, "the reply has ended");
    }
    buf_append(out, stream->unread.data, stream->unread.length);
    buf_truncate(&stream->unread, 0);
    if (stream->is_paused) {
        stream->is_paused = false;
        curl_easy_pause(transfer->handle, CURLPAUSE_CONT);
    }
    return 0;
}

int http_stream_write(struct task *task, struct http_stream *stream, const void *bytes,
                      size_t length, int64_t deadline, struct error *error)
{
    struct multi_transfer *transfer = &stream->exchange.transfer;
    buf_append(&stream->unsent, bytes, length);
    if (!transfer->done)
        curl_easy_pause(transfer->handle, CURLPAUSE_CONT);
    while (stream->unsent.length > 0 && !transfer->done) {
        const int waited = condition_wait(task, &transfer->ended, deadline);
        if (waited < 0)
            return error_set(error, waited, "the server takes no more of the request");
    }
    return transfer->done ? error_set(error, ROUTE_CUT, "the server has ended the request") : 0;
}

void http_stream_end_body(struct http_stream *stream)
{
    stream->has_whole_body = true;
    if (!stream->exchange.transfer.done)
        curl_easy_pause(stream->exchange.transfer.handle, CURLPAUSE_CONT);
}

void http_stream_abandon(struct http_stream *stream)
{
    struct multi_transfer *transfer = &stream->exchange.transfer;
    transfer->result = transfer->done ? transfer->result : CURLE_RECV_ERROR;
    transfer->done = true;
    condition_signal(&transfer->ended);
}

struct http_reply *http_stream_reply(struct http_stream *stream)
{
    return &stream->reply;
}

void http_stream_close(struct http_stream *stream)
{
    if (!stream)
        return;
    finish(stream->multi, &stream->exchange);
    http_reply_free(&stream->reply);
    buf_free(&stream->unread);
    buf_free(&stream->unsent);
    free(stream);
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
