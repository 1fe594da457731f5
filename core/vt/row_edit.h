/* Changing a row. Only core/vt does this, and it sets the row's stamp itself. */
#pragma once

#include "core/vt/row.h"

void vt_row_reserve(struct vt_row *row, int capacity);

/* Lengthens the row with blanks until it has at least `length` cells. */
void vt_row_extend(struct vt_row *row, int length);

/* Blanks a wide cell that straddles the left edge of `column`, so that the row can be cut there. */
void vt_row_split(struct vt_row *row, int column);

void vt_row_truncate(struct vt_row *row, int length);

/*
 * Returns a reference for a style, or 0 if the row is full. Adding a link or a cluster may renumber
 * the references in the row's cells, so store the result in a cell first.
 */
uint16_t vt_row_add_link(struct vt_row *row, const char *address, size_t size);

/* Gives the cell at `column` this text, keeping its width. False if the row has no room. */
bool vt_row_set_cluster(struct vt_row *row, int column, const char *text, size_t size);

/* Appends one of another row's cells, with its tail if it is wide. */
void vt_row_append_cell(struct vt_row *row, const struct vt_row *from, int column);
