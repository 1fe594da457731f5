/* A file while it is being written. The sandbox sees nothing of it until it is published. */
#pragma once

#include "fs/model/model.h"

enum revision_kind {
    REVISION_NEW,     /* of a file that the sandbox does not have */
    REVISION_REWRITE, /* its body began empty */
    REVISION_PATCH,   /* its body began as a copy */
    REVISION_APPEND,  /* its body holds only what follows the first `size_before` bytes */
    REVISION_RANGED,  /* its body holds only the parts that were written */
};

struct revision {
    enum revision_kind kind;
    struct author author;
    uint64_t body;
    uint64_t body_size; /* of a ranged one; the host keeps it up */
    uint64_t size_before;
    int64_t mtime_before;
    uint32_t base_mode; /* of the file that it will displace */
};

bool revision_is(const struct node *node, enum revision_kind kind);
/* Whether it has one that is of no use without the version before. */
bool revision_is_partial(const struct node *node);
/* The file has lost its name to the sandbox and cannot have it back, so a write would be lost. */
bool revision_is_barred(const struct node *node);
/*
 * For a file that has none, or a partial one that a whole one is to replace. A file that the
 * sandbox replaced or removed while it was open for writing takes its name back, as if this had
 * come first.
 */
void revision_begin(struct node *node, enum revision_kind kind, uint64_t body,
                    const struct author *author);
/* Its body has been written to, and the file is this long now. */
void revision_note_write(struct node *node, uint64_t size);
/* Ends an append before anything else is done to the file. Does nothing for another file. */
int revision_end_append(struct node *node);
/* The same for any partial one, before the file's names change. */
int revision_end_partial(struct node *node);
/* Enters it, if there is one and the file has a name, in the journal. */
int revision_publish(struct node *node);
/* The file goes back to what it was. The body is the caller's to remove. */
void revision_discard(struct node *node);
