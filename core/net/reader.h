/* Reads one HTTP/1 message from bytes as they come. Its head holds 80 KiB and 1,000 headers. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/net/head.h"

enum reader_kind {
    READER_REQUEST,
    READER_RESPONSE,
    READER_BODILESS_RESPONSE, /* to HEAD or CONNECT */
};

enum reader_stage { READER_IN_HEAD, READER_IN_BODY, READER_AT_END };

struct reader;

NEVER_NULL struct reader *reader_new(enum reader_kind kind);
/* NULL is allowed. */
void reader_free(struct reader *reader);

/*
 * Takes bytes up to the end of its stage, and says in `*used` how many. EPROTO if they are not
 * HTTP. The body is appended to `body`, unless that is NULL; a chunked one in chunks of our making
 * and without trailers, so that the next reader cannot see another end.
 */
int reader_feed(struct reader *reader, const struct buf *input, size_t *used, struct buf *body,
                struct error *error);
enum reader_stage reader_stage(const struct reader *reader);
/* Complete once that stage is over. */
NEVER_NULL struct head *reader_head(struct reader *reader);
