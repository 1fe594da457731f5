/* One change as the journal stores it. Its layout is part of the journal's format. */
#pragma once

#include "core/base/pack.h"
#include "core/files/operation.h"

struct journal_record {
    int64_t row;
    /* Its strings are owned; `body` and `delta` are not used. `number` is 0 until it is sent. */
    struct file_operation operation;
    uint64_t body;   /* names the file of a FILE_PUT that is not empty; else 0 */
    bool collecting; /* applied, and the conflict that it caused is still to be fetched */
};

void record_pack(struct buf *out, const struct journal_record *record);
/* Returns whether it was whole. It has to be freed either way. */
bool record_unpack(struct unpack in, struct journal_record *record);
void record_free(struct journal_record *record);
