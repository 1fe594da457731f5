/* The text of one line as its program wrote it, across the rows that it wraps over. */
#pragma once

#include "client/terminals/scrollback.h"

enum { PASSAGE_REACH = 128 }; /* rows that are joined on either side */

struct spot {
    uint64_t line;
    int column;
};

/* A zeroed one is empty, and one can be read into again and again. */
struct passage {
    struct buf text;
    struct spot *spots; /* where each byte is */
    size_t capacity;
    uint64_t first;
    uint64_t end;
};

void passage_free(struct passage *passage);
/* Reads the one that `line` is part of. False while some of it is still being fetched. */
bool passage_read(struct passage *passage, struct scrollback *scrollback, uint64_t line);
/* The first match from byte `from` on, or -1. Case counts only if `wanted` has a capital. */
ptrdiff_t passage_find(struct passage *passage, const char *wanted, size_t from);

/* The oldest line that has arrived or still can. */
uint64_t passage_oldest(const struct scrollback *scrollback);

static inline bool spot_is_before(struct spot a, struct spot b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}
