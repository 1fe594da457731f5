/* A program on a pseudo-terminal of its own. */
#pragma once

#include "core/base/error.h"
#include "core/term/protocol.h"
#include "core/term/sync.h"

#include <sys/types.h>

struct program {
    pid_t pid; /* also its session and its process group */
    int master;
    int peer; /* held while it runs, so that output does not end when it closes its streams */
};

/* Runs `open->command`, or a login shell, in `open->directory` or else in `directory`. */
int program_start(const struct term_open *open, const char *directory, int columns, int rows,
                  struct program *program, struct error *error);
void program_resize(const struct program *program, int columns, int rows);
enum sync_tty program_tty(const struct program *program);
/* Whether input that was written to it still waits to be read. */
bool program_has_unread(const struct program *program);
