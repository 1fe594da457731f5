/* Who needs the user: the terminals that wait, and those that fell asleep while they worked. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/buf.h"
#include "core/term/status.h"

struct inbox_entry {
    struct sandbox *sandbox;
    const struct term_status *status;
};

/* A zeroed one is empty. It is valid for as long as the statuses are. */
struct inbox {
    struct inbox_entry *entries; /* to free; the longest wait first */
    size_t count;
};

/* Takes it, in its place, if it belongs there. */
void inbox_consider(struct inbox *inbox, struct sandbox *sandbox, const struct term_status *status);
/* Appends how long it has waited, as "40s", "5m", "3h" or "2d"; nothing if that is not known. */
void inbox_append_age(const struct term_status *status, struct buf *out);
