/* The user's shell lines on the laptop. They start at home, and so outside any mount. */
#pragma once

#include "core/task/process.h"
#include "mux/config/config.h"

struct shell_line {
    char *text;
    struct strings variables; /* NAME=VALUE: the only way for a sandbox's text to reach it */
};

void shell_line_free(struct shell_line *line);
/* Fails if the text calls tmux or a plug-in. */
int shell_line_check(const char *text, struct error *error);

/* -1 stands for /dev/null. */
int shell_line_start(uv_loop_t *loop, const struct shell_line *line, int input, int output,
                     struct process **process, struct error *error);
/* Returns the exit status, or a failure. It keeps the start of the output. Both may be NULL. */
int shell_line_run(struct task *task, const struct shell_line *line, const struct buf *input,
                   int64_t deadline, struct buf *output, struct error *error);
