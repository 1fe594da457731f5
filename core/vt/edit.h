/* Erasing, inserting, deleting and scrolling. New blanks take the pen's background. */
#pragma once

#include "core/vt/vt_internal.h"

/* From column `start` up to `end` of the cursor's row. */
void vt_edit_erase_cells(struct vt *vt, int start, int end);

/* The same in any row, but for the cells that are protected. */
void vt_edit_erase_unprotected(struct vt *vt, int y, int start, int end);

/* From row `start` up to `end`. */
void vt_edit_erase_rows(struct vt *vt, int start, int end);

/* What the main screen showed goes to history first. */
void vt_edit_clear_screen(struct vt *vt);
void vt_edit_clear_history(struct vt *vt);

/* At the cursor. */
void vt_edit_insert_cells(struct vt *vt, int count);
void vt_edit_delete_cells(struct vt *vt, int count);
void vt_edit_insert_rows(struct vt *vt, int count);
void vt_edit_delete_rows(struct vt *vt, int count);

/* In every row of the scroll region: inserts, or with a negative count deletes. */
void vt_edit_insert_columns(struct vt *vt, int count);

/* The scroll region. Rows that leave the top of the main screen go to history. */
void vt_edit_scroll_up(struct vt *vt, int count, uint32_t background);
void vt_edit_scroll_down(struct vt *vt, int count);

/* DECALN. */
void vt_edit_fill_for_alignment(struct vt *vt);

/* Shows the rows of the other of the main and the alternate screen. */
void vt_edit_swap_screens(struct vt *vt);
