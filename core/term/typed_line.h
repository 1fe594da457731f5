/* The row that the cursor is in, and what a line editor would make of it after one more key. */
#pragma once

#include "core/vt/screen.h"

/* A zeroed one is empty. */
struct typed_line {
    struct vt_row row; /* as long as the screen is wide */
    int x;
    int y;
};

void typed_line_take(struct typed_line *line, const struct vt_screen *screen);
void typed_line_copy(struct typed_line *line, const struct typed_line *from);
/* Whether both have the same text before column `end`. */
bool typed_line_starts_alike(const struct typed_line *a, const struct typed_line *b, int end);
/* Whether a cell looks like a suggestion or a placeholder: dim or grey. */
bool typed_line_is_faint(const struct vt_cell *cell);

/* These are false, and leave the line useless, where nobody can tell what the program will do. */

bool typed_line_insert(struct typed_line *line, uint32_t code, struct vt_style style);
bool typed_line_rub_out(struct typed_line *line, struct vt_style style);
