/* What http.c and http_stream.c share. */
#pragma once

#include "client/net/http.h"
#include "client/net/multi.h"

struct http_exchange {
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

/* Makes its handle from its request. */
void http_exchange_prepare(struct http_exchange *exchange);
/* The line is `start` and then `rest`. */
void http_exchange_add_header(struct http_exchange *exchange, const char *start, const char *rest);
/* libcurl's write function. `context` is the exchange. */
size_t http_exchange_on_body(char *bytes, size_t size, size_t count, void *context);
int http_exchange_status(const struct http_exchange *exchange);
void http_exchange_read_headers(const struct http_exchange *exchange, struct http_reply *reply);
/* How it ended. `waited` is the result of the wait for that. */
int http_exchange_explain(const struct http_exchange *exchange, int waited, struct error *error);
void http_exchange_finish(struct multi *multi, struct http_exchange *exchange);
