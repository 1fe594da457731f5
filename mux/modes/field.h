/* One line of text being edited, with the keys of a shell's prompt. */
#pragma once

#include "core/vt/input.h"
#include "mux/tty/line.h"

enum { FIELD_MAX = 4096 };

/* A zeroed one is empty. Free its text. */
struct field {
    struct buf text;
    size_t cursor;
};

void field_set(struct field *field, const char *text);
/* Returns whether the input had a meaning here. */
bool field_take(struct field *field, const struct vt_input *input);
/* Adds as much around the cursor as fits before column `end`. Returns the cursor's column. */
int field_compose(struct field *field, struct line *line, enum tone tone, int end);
