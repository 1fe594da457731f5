/* Where the bytes of a request come from, and where those of a reply go. */
#pragma once

#include "core/base/buf.h"

enum { BODY_LIMIT = 32 * 1024 * 1024 }; /* in either direction */

struct body_progress {
    void (*moved)(void *context, uint64_t bytes_so_far); /* may be NULL */
    void *context;
};

struct body_source {
    const void *bytes; /* NULL: `size` bytes of `fd`, from `offset` */
    int fd;
    uint64_t offset;
    uint64_t size;
    struct body_progress progress;
};

struct body_sink {
    struct buf *buf; /* its content is replaced. NULL: written to `fd`, from `offset` */
    int fd;
    uint64_t offset;
    uint64_t limit; /* past it EFBIG; 0 stands for BODY_LIMIT */
    uint64_t size;  /* the result. After a retry `fd` may hold stale bytes beyond it */
    struct body_progress progress;
};
