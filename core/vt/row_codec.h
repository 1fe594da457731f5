/*
 * A row as bytes: the form in which history keeps it and the link carries it. Plain text costs
 * its UTF-8 and nothing more; docs/architecture.md has the format.
 */
#pragma once

#include "core/vt/row.h"

/* Appends the row's encoding. */
void vt_row_encode(const struct vt_row *row, struct buf *bytes);

/*
 * Replaces the row, keeping no more than `columns`. The bytes may be hostile: widths are measured
 * here, and nothing but printable text gets through. If they are malformed it returns false and
 * the row has what came before the fault. The row's stamp is left 0.
 */
bool vt_row_decode(struct vt_row *row, const void *data, size_t size, int columns);
