/* A console in this process, for a terminal that no daemon holds. */
#pragma once

#include "client/terminals/terminal_internal.h"
#include "core/term/console.h"

struct own_host {
    struct terminal *terminal;
    struct console *console;
    struct viewer *viewer;
    struct buf requests;
    struct buf replies;
    struct condition attention; /* signal it after any change to the console */
    struct condition writable;
    int64_t yielded_at;
    /* Gives the program's terminal the console's size, if it has another. */
    void (*follow_size)(struct own_host *host);
};

/* The terminal must have its name. */
void own_host_open(struct own_host *host, struct terminal *terminal,
                   void (*follow_size)(struct own_host *host));
/* Carries messages both ways and keeps the console's time, until the terminal is gone. */
void own_host_run(struct task *task, struct own_host *host);
void own_host_close(struct own_host *host);

void own_host_output(struct task *task, struct own_host *host, const uint8_t *bytes, size_t length);
/* Waits for the next bytes that are due to the program. */
int own_host_await_input(struct task *task, struct own_host *host, struct buf *bytes);
