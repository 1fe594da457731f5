/* A step's changes as a patch in git's form. */
#pragma once

#include "client/history/delta.h"

enum patch_purpose {
    PATCH_TO_APPLY,
    PATCH_TO_READ, /* a line in place of binary content */
};

enum patch_fidelity {
    PATCH_WHOLE,
    PATCH_LACKS_MODE, /* git knows only whether a file is executable, and no mode of a directory */
    PATCH_LACKS_DIRECTORY, /* it was made or removed, which git does only for files in it */
    PATCH_HOLDS_OTHERS,    /* somebody else's edits are in it too */
    PATCH_LACKS_CONTENT,   /* the guest did not send it */
};

/* Appends the path's part of the patch. That holds the sandbox's bytes as they are. */
enum patch_fidelity patch_append(struct delta *delta, enum patch_purpose purpose, struct buf *out);

enum patch_line { PATCH_HEADER, PATCH_HUNK, PATCH_CONTEXT, PATCH_ADDED, PATCH_REMOVED };

/* Start with a zeroed one. */
struct patch_cursor {
    size_t next;
    enum patch_line kind;
    const char *text; /* without its newline */
    size_t length;
};

/* False after the last line. */
bool patch_next_line(const struct buf *patch, struct patch_cursor *cursor);
/* Appends the cursor's line so that it is only text, with its tabs as spaces. */
void patch_append_shown(const struct patch_cursor *cursor, struct buf *out);
