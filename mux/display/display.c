#include "mux/display/display.h"

enum { FRAME_MS = 16, HURRIED_FRAMES = 3, BELL_MS = 200 };

void display_redraw(struct display *display)
{
    if (!display->stale)
        condition_signal(&display->stirred);
    display->stale = true;
}

void display_redraw_at(struct display *display, int64_t time)
{
    if (time < display->redraw_at) {
        display->redraw_at = time;
        condition_signal(&display->stirred);
    }
}

void display_repaint(struct display *display)
{
    display->repaints++;
    display_redraw(display);
}

void display_hurry(struct display *display)
{
    display->hurried = HURRIED_FRAMES;
    if (display->stale)
        condition_signal(&display->stirred);
}

int display_await_frame(struct task *task, struct display *display)
{
    for (;;) {
        int64_t earliest = display->hurried > 0 ? 0 : display->drawn_at + FRAME_MS;
        int64_t due = display->stale ? earliest : display->redraw_at;
        if (due <= clock_ms())
            break;
        if (condition_wait(task, &display->stirred, due) == -ECANCELED)
            return -ECANCELED;
    }
    display->redraw_at = CLOCK_NEVER;
    return task_is_cancelled(task) ? -ECANCELED : 0;
}

/* While the terminal is slow to take a frame, changes pile up and cost one more frame in all. */
int display_send_frame(struct task *task, struct display *display)
{
    condition_signal(&display->drawn);
    if (display->tty.unsent.length > 0) {
        display->drawn_at = clock_ms();
        display->hurried -= display->hurried > 0;
    }
    return tty_flush(task, &display->tty, CLOCK_NEVER);
}

void display_set_key_table(struct display *display, const char *name)
{
    if (!name && !display->key_table)
        return;
    free(display->key_table);
    display->key_table = mem_string(name);
    display_redraw(display);
}

void display_ring(struct display *display)
{
    if (clock_ms() - display->rung_at < BELL_MS)
        return;
    display->rung_at = clock_ms();
    tty_ring(&display->tty);
}

void display_leave(struct display *display)
{
    display->course = DISPLAY_LEAVING;
    condition_signal(&display->turned);
}

void display_pause(struct display *display)
{
    if (display->course == DISPLAY_SHOWING)
        display->course = DISPLAY_PAUSING;
    condition_signal(&display->turned);
}
