/* Moving cells between the left and the right margin, which whole rows cannot do. */
#pragma once

#include "core/vt/vt_internal.h"

/* The rows from `top` to the region's bottom: up by `count`, or down if it is negative. */
void vt_margins_scroll(struct vt *vt, int top, int count, uint32_t background);
/* A row from column `x` to the right margin: right by `count`, or left if it is negative. */
void vt_margins_shift(struct vt *vt, int y, int x, int count);
/* The same for every row of the region. */
void vt_margins_shift_all(struct vt *vt, int x, int count);
