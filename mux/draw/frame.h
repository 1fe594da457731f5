/* Drawing the whole screen: the panes or the view in their place, the borders and the bar. */
#pragma once

#include "mux/modes/mode.h"
#include "mux/tty/line.h"

/* What was drawn last. A zeroed one has drawn nothing. */
struct frame {
    struct buf scene; /* all that places panes and borders */
    struct line bar;
    uint64_t borders; /* a hash of their bytes */
    bool had_view;
};

void frame_free(struct frame *frame);
/* Queues what has changed for the user's terminal. */
void frame_draw(struct frame *frame, struct ui *ui);
