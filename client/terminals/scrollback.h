/*
 * A still picture of a terminal's screen with the history above it, for copy mode and search.
 * History is fetched when it is asked for, newest first, and never wakes the sandbox.
 */
#pragma once

#include "client/terminals/terminal.h"

struct scrollback;

/* A terminal has one at a time. Close it before the terminal. */
struct scrollback *scrollback_open(struct terminal *terminal);
void scrollback_close(struct scrollback *scrollback);

/* Lines run from `first` up to `end`; the screen's rows are those from `screen` on. */
struct scrollback_range {
    uint64_t first;  /* can rise, when the oldest lines were dropped before they were fetched */
    uint64_t loaded; /* the lines from here on have arrived */
    uint64_t screen;
    uint64_t end;
    int columns;
};

struct scrollback_range scrollback_range(const struct scrollback *scrollback);

/*
 * The row is valid until the next call. NULL if the line is out of range or has not arrived: in
 * that case it is fetched with all below it, and the terminal's `changed` is called as they come.
 */
const struct vt_row *scrollback_line(struct scrollback *scrollback, uint64_t number);

/*
 * Whether the terminal was rewrapped since the picture was taken. What has arrived stays
 * readable, but no more will: open a new one.
 */
bool scrollback_is_stale(const struct scrollback *scrollback);
/* Appends the lines from `first` on, which must have come, without the blank ones at the end. */
void scrollback_append_text(struct scrollback *scrollback, uint64_t first, struct buf *text);
