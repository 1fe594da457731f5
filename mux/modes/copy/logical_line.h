/* The text of one line as its program wrote it, across the rows that it wraps over. */
#pragma once

#include "client/terminals/scrollback.h"

enum { LOGICAL_LINE_ROWS_AROUND = 128 }; /* rows that are joined on either side */

struct spot {
    uint64_t line;
    int column;
};

/* A zeroed one is empty, and one can be read into again and again. */
struct logical_line {
    struct buf text;
    struct spot *spots; /* where each byte is */
    size_t capacity;
    uint64_t first;
    uint64_t end;
};

void logical_line_free(struct logical_line *logical_line);
/* Reads the one that `line` is part of. False while some of it is still being fetched. */
bool logical_line_read(struct logical_line *logical_line, struct scrollback *scrollback,
                       uint64_t line);
/* The first match from byte `from` on, or -1. Case counts only if `wanted` has a capital. */
ptrdiff_t logical_line_find(struct logical_line *logical_line, const char *wanted, size_t from);

/* The oldest line that has arrived or still can. */
uint64_t logical_line_oldest(const struct scrollback *scrollback);

static inline bool spot_is_before(struct spot a, struct spot b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}
