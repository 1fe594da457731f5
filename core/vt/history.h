/* The lines that have left the top of a screen, encoded as in row_codec.h and found by number. */
#pragma once

#include "core/vt/row.h"

struct vt_history;

/* The first line will get `first` as its number. */
struct vt_history *vt_history_new(uint64_t first);
void vt_history_free(struct vt_history *history);

uint64_t vt_history_first(const struct vt_history *history);
uint64_t vt_history_end(const struct vt_history *history);

/* Both drop the oldest lines when VT_HISTORY_BYTES_MAX is passed. */
void vt_history_append(struct vt_history *history, const struct vt_row *row);
void vt_history_append_encoded(struct vt_history *history, const void *data, size_t size);

/* The encoding of a line in range, valid until the history next changes. */
const char *vt_history_line(const struct vt_history *history, uint64_t number, size_t *size);

/* Forget the lines before, or from, a number in range. */
void vt_history_drop_before(struct vt_history *history, uint64_t number);
void vt_history_drop_from(struct vt_history *history, uint64_t number);
