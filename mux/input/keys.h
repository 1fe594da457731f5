/* Reading the user's terminal, and handing each input to a binding, a mode or a pane. */
#pragma once

#include "mux/input/decoder.h"
#include "mux/input/mouse.h"

struct keys {
    struct ui *ui;
    struct mouse *mouse;
    struct decoder decoder;
    char *repeating; /* the table of the last binding that repeats; or NULL */
    int64_t repeats_until;
};

void keys_release(struct keys *keys);
/* The task that reads, until it is cancelled or the terminal is lost. Its argument is the keys. */
task_function keys_keep_reading;
