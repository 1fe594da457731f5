/*
 * Remembers which paths sandboxes have put before the user, who may be led to copy and paste one.
 * It is a Bloom filter: it can take a path for one that was shown, but never forgets one.
 */
#pragma once

#include "core/vt/screen.h"

/* A zeroed one is empty. */
struct shown {
    uint8_t *bits;
};

void shown_free(struct shown *shown);
void shown_add(struct shown *shown, const char *text, size_t length);
/* Adds the lines that have changed since `*stamp`, and advances that. */
void shown_add_screen(struct shown *shown, const struct vt_screen *screen, uint64_t *stamp);
/* Whether `text` may have been a part of something that was added. */
bool shown_has(const struct shown *shown, const char *text);
