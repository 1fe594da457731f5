/* One HTTP request, sent at most once. Redirects are not followed. */
#pragma once

#include "client/net/body.h"
#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/net/route.h"
#include "core/task/task.h"

struct multi;

struct http_request {
    struct route route;
    const char *method;
    char *const *headers;             /* whole lines, ending with NULL; may be NULL */
    const char *content_type;         /* of `source` */
    const struct body_source *source; /* may be NULL */
    struct body_sink *sink;           /* for the body of a 2xx reply */
    int64_t deadline;                 /* for all of it, however it progresses */
    bool repeatable;                  /* libcurl may send it again if a kept connection was dead */
    bool fresh_connection;
};

struct http_reply {
    int status;
    int64_t retry_after_ms; /* 0 without that header */
    struct strings headers; /* each name, then its value */
    struct buf refusal;     /* the start of the body of any other reply */
};

/*
 * 0 for a reply of any status. Else a ROUTE_ code, EFBIG for a body over its limit, ECANCELED, or
 * the errno of the local file. Free `reply` either way.
 */
int http_send(struct task *task, struct multi *multi, const struct http_request *request,
              struct http_reply *reply, struct error *error);

/* A request whose reply is read as it arrives. What is not read holds the server back. */
struct http_stream;

/*
 * What `request` points to must outlive the stream. Its sink and its deadline are not used. Without
 * a source, its body is what http_stream_write gives it.
 */
NEVER_NULL struct http_stream *http_stream_open(struct multi *multi,
                                                const struct http_request *request);
/*
 * Appends at least one byte of a 2xx reply's body. ENODATA once a reply of any status has ended;
 * else fails as http_send does.
 */
int http_stream_read(struct task *task, struct http_stream *stream, struct buf *out,
                     int64_t deadline, struct error *error);
/* Waits until the connection has taken it all. ROUTE_CUT if the exchange has ended. */
int http_stream_write(struct task *task, struct http_stream *stream, const void *bytes,
                      size_t length, int64_t deadline, struct error *error);
void http_stream_end_body(struct http_stream *stream);
/* Treats the connection as cut, also for a read that is waiting. */
void http_stream_abandon(struct http_stream *stream);
/* It is filled in once a read has failed. */
NEVER_NULL struct http_reply *http_stream_reply(struct http_stream *stream);
/* NULL is allowed. */
void http_stream_close(struct http_stream *stream);

/* NULL if it has none. */
const char *http_header(const struct http_reply *reply, const char *name);
void http_reply_free(struct http_reply *reply);
