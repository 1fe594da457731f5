/*
 * One row of cells. A row is self-contained: it owns the text of its clusters and links.
 * Whatever its source, its text is valid UTF-8 without control characters.
 */
#pragma once

#include <stddef.h>

#include "core/base/buf.h"
#include "core/vt/cell.h"
#include "core/vt/limits.h"

/* All zero is an empty row. */
struct vt_row {
    struct vt_cell *cells;
    int length; /* cells in use; the columns after them are blank */
    int capacity;
    bool wrapped;   /* the text goes on in the next row */
    uint64_t stamp; /* new after each change, kept when the row moves, 0 only if empty */
    struct vt_row_strings *strings;
};

/* Releases what the row holds and leaves it empty. */
void vt_row_free(struct vt_row *row);

/* Empties the row and keeps its memory. */
void vt_row_clear(struct vt_row *row);

/* Any column from 0 on may be asked for. */
struct vt_cell vt_row_cell(const struct vt_row *row, int column);

/* Writes the cell's UTF-8 with a NUL and returns its length, which is 0 for a tail. */
size_t vt_row_cell_text(const struct vt_row *row, const struct vt_cell *cell,
                        char text[VT_CLUSTER_MAX + 1]);

/* The address, in printable ASCII, that one of this row's styles links to; or NULL. */
const char *vt_row_link(const struct vt_row *row, const struct vt_style *style);

/* Appends the text of the columns from `start` up to `end`, but none past the row's length. */
void vt_row_append_text(const struct vt_row *row, int start, int end, struct buf *text);

/* The row's length without its trailing spaces. */
int vt_row_text_length(const struct vt_row *row);
