/* A request whose reply is read as it comes, and whose body may be written meanwhile. */
#include "client/net/http_internal.h"

#include <string.h>

enum { UNREAD_LIMIT = 1024 * 1024 };

struct http_stream {
    struct http_exchange exchange;
    struct http_request request;
    struct http_reply reply;
    struct multi *multi;
    struct buf unread;
    bool is_paused;
    struct buf unsent;
    bool has_whole_body;
};

static size_t on_streamed_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http_stream *stream = CONTAINER_OF(context, struct http_stream, exchange);
    if (http_exchange_status(&stream->exchange) / 100 != 2)
        return http_exchange_on_body(bytes, size, count, context);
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
    http_exchange_add_header(&stream->exchange, "Content-Type: ", stream->request.content_type);
    http_exchange_add_header(&stream->exchange, "Expect:", "");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, stream->exchange.headers);
}

struct http_stream *http_stream_open(struct multi *multi, const struct http_request *request)
{
    struct http_stream *stream = MEM_NEW(struct http_stream);
    stream->request = *request;
    stream->multi = multi;
    stream->exchange = (struct http_exchange){.request = &stream->request, .reply = &stream->reply};
    http_exchange_prepare(&stream->exchange);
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
        http_exchange_read_headers(&stream->exchange, &stream->reply);
        const int result = http_exchange_explain(&stream->exchange, waited, error);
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
    http_exchange_finish(stream->multi, &stream->exchange);
    http_reply_free(&stream->reply);
    buf_free(&stream->unread);
    buf_free(&stream->unsent);
    free(stream);
}
