/* A program that a caller runs in a sandbox. */
#pragma once

#include "local/sandbox/sandbox.h"

struct program;

struct program_options {
    const char *command;
    const cJSON *arguments; /* a list of strings, or NULL */
    const cJSON *request;   /* may hold environment, workingDirectory and user */
    bool has_terminal;
    int rows;
    int columns;
    bool awaits_all_writers; /* its output lasts until its children have closed theirs too */
};

enum { PROGRAM_STDOUT, PROGRAM_STDERR, PROGRAM_STREAMS };

/* ESRCH if the sandbox has no such program or cannot run it. */
int program_start(struct task *task, struct sandbox *sandbox, const struct program_options *options,
                  struct program **program, struct error *error);
/* Appends some output. ENODATA once all is read and it has exited; ECONNRESET if init is gone. */
int program_read(struct task *task, struct program *program, struct buf out[PROGRAM_STREAMS],
                 int64_t deadline);
int program_status(const struct program *program);
/* Types `input` on its terminal, consuming what went in. With none, the input is dropped. */
int program_type(struct task *task, struct program *program, struct buf *input, int64_t deadline);
void program_resize(struct program *program, int rows, int columns);
/* If it still runs, its group gets `signal` and a moment to exit. NULL is allowed. */
void program_close(struct task *task, struct program *program, int signal);
