/*
 * The terminal emulator: a program's output goes in; a screen, history and replies come out.
 * It does no I/O and keeps no time.
 */
#pragma once

#include "core/vt/colors.h"
#include "core/vt/screen.h"

struct vt;
struct vt_history;
struct vt_reports;

struct vt *vt_new(int columns, int rows, int history_lines);
void vt_free(struct vt *vt);

/* Takes output, split anywhere. */
void vt_write(struct vt *vt, const void *data, size_t size);

/*
 * Like vt_write, but stops right after an end of synchronized output, where the screen is whole.
 * Returns the bytes taken.
 */
size_t vt_write_frame(struct vt *vt, const void *data, size_t size);

/* Rewraps the main screen and the history. */
void vt_resize(struct vt *vt, int columns, int rows);

void vt_clear_history(struct vt *vt);
void vt_set_colors(struct vt *vt, const struct vt_colors *colors);

/* The screen stays the same object for good; the history only until the next resize. */
const struct vt_screen *vt_screen(const struct vt *vt);
const struct vt_history *vt_history(const struct vt *vt);

/* What programs have reported. The caller clears them when they no longer hold. */
struct vt_reports *vt_reports(struct vt *vt);

/* Answers to the program's queries. The caller sends them to the program and clears the buffer. */
struct buf *vt_replies(struct vt *vt);
