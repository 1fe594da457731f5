/* The system clipboard, which no sandbox can read. */
#pragma once

#include "mux/display/shell_line.h"

#include <stdbool.h>

struct display;
struct task;

struct clipboard {
    struct buf copied; /* by the user: what paste-buffer pastes */
    struct buf due;    /* for the desktop's own tool */
    bool tool_runs;
};

void clipboard_free(struct clipboard *clipboard);
/* For what the user copies. */
void clipboard_copy(struct display *display, const struct buf *text);
/* Gives a copy to a shell line as well, which it takes over. */
void clipboard_pipe(struct display *display, struct shell_line line, const struct buf *text);
/* For what a pane's program sets: it always comes with a notice, and can be turned off. */
void clipboard_offer(struct display *display, const char *pane_name, const struct buf *text);
/* Only on the user's key: what the desktop gives when asked for a PNG, in a file to close. */
int clipboard_read_image(struct task *task, int *fd);
