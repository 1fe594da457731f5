/* A screen that runs one program, and ends with it. */
#pragma once

#include "mux/layout/layout.h"
#include "mux/mux_options.h"

struct program {
    struct layout *layout;
    struct mux_program *request;
    uint64_t key;     /* of its pane */
    int64_t deadline; /* 0 until it has started */
};

int program_start(struct program *program, struct sandbox *sandbox, struct error *error);
/* Before each frame: leaves the screen once the program is over, or its time is. */
void program_tend(struct program *program);
/* After the screen: takes the transcript, ends the program, and returns its status or a failure. */
int program_finish(struct task *task, struct program *program, struct error *error);
