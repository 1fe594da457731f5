/* Moving the cursor, and the scrolling that this causes. */
#pragma once

#include "core/vt/vt_internal.h"

/* Clamps to the screen. `y` counts from the top of the screen. */
void vt_cursor_set(struct vt *vt, int x, int y);

/* As a program addresses it: in origin mode, from the top of the scroll region and within it. */
void vt_cursor_address_row(struct vt *vt, int y);

void vt_cursor_address_column(struct vt *vt, int x);
void vt_cursor_home(struct vt *vt);

/* These stop at the scroll region's edge, and at the screen's. */
void vt_cursor_up(struct vt *vt, int count);
void vt_cursor_down(struct vt *vt, int count);

/* To the right, or to the left if `count` is negative. */
void vt_cursor_across(struct vt *vt, int count);
void vt_cursor_return(struct vt *vt);
void vt_cursor_backspace(struct vt *vt);
void vt_cursor_index(struct vt *vt);
void vt_cursor_reverse_index(struct vt *vt);

/* To the start of the next row, for text that did not fit. */
void vt_cursor_wrap(struct vt *vt);

/* Over `count` tab stops; backwards if it is negative. */
void vt_cursor_tab(struct vt *vt, int count);
void vt_cursor_reset_tabs(struct vt *vt);

void vt_cursor_set_region(struct vt *vt, int top, int bottom);
void vt_cursor_set_side_margins(struct vt *vt, int left, int right);
void vt_cursor_reset_margins(struct vt *vt);
/* Each of the two screens has its own. */
void vt_cursor_save(struct vt *vt);
void vt_cursor_restore(struct vt *vt);
