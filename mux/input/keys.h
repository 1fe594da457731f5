/* Reading the user's terminal, and handing each input to a binding, a mode or a pane. */
#pragma once

#include "mux/input/decoder.h"
#include "mux/input/mouse.h"

struct keys {
    struct ui *ui;
    struct mouse *mouse;
    struct decoder decoder;
    bool after_prefix;
    int64_t repeats_until;
};

/* The task that reads, until it is cancelled or the terminal is lost. Its argument is the keys. */
task_function keys_keep_reading;
