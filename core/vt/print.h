/* Putting text on the screen at the cursor. */
#pragma once

#include "core/vt/vt_internal.h"

/* Prints some of the printable ASCII that `text` starts with, and returns how much: at least 1. */
size_t vt_print_ascii(struct vt *vt, const uint8_t *text, size_t size);

void vt_print_codes(struct vt *vt, const uint32_t *codes, size_t count);

/* Prints the last character again, no further than the end of the row. */
void vt_print_repeat(struct vt *vt, int count);
