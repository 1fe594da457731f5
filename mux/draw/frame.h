/* Drawing the whole screen, when it is stale and no more often than is worth it. */
#pragma once

#include "core/task/task.h"
#include "mux/draw/line.h"

struct mux;

/* What was drawn last. */
struct frame {
    struct buf scene; /* all that places panes and borders */
    struct line bar;
    bool had_menu;
    int64_t drawn_at;
    int64_t rung_at;
    struct condition tended;
    int hurried; /* how many more frames are drawn without a pause */
};

void frame_free(struct frame *frame);
/* The task that draws, until it is cancelled or the terminal is lost. Its argument is the mux. */
task_function frame_keep_drawing;
/* After input: the answer is drawn as soon as it is there. */
void frame_hurry(struct mux *mux);
/* Paints every cell again. */
void frame_repaint(struct mux *mux);
/* Clears the screen and draws it all again, at its present size. */
void frame_start_over(struct mux *mux);
void frame_ring(struct mux *mux);
