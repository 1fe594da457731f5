/* A terminal that the daemon holds: a console joined to a program. */
#pragma once

#include "core/term/console.h"
#include "guest/terminals/daemon.h"
#include "guest/terminals/foreground.h"
#include "guest/terminals/turns.h"

struct hosted {
    struct list_link link;
    struct daemon *daemon;
    struct console *console;
    struct list connections; /* of struct connection */

    struct program program;
    int64_t started;
    struct io *pty; /* NULL once the program has exited */
    int columns;    /* as the pty has them */
    int rows;
    bool reaped;
    int exit_status;
    bool output_ended;
    int64_t drained_by; /* once reaped: when to stop waiting for more output */
    struct foreground foreground;
    struct turns turns;
    pid_t excused; /* see processes_excuse; or 0 */
    int64_t typed_at;
    bool has_answered; /* there has been output since the last input */
    uint64_t listed_version;
    bool killed;

    int64_t alarm; /* when the terminal's own task next wakes */
    struct condition attention;
    struct condition writable;
};

/* Carries out all that follows from a change to its console. */
void hosted_settle(struct hosted *hosted);
void hosted_reap(struct hosted *hosted);
/* Its connections are told once the program has ended. */
void hosted_kill(struct hosted *hosted);

/* `open` has a free name. */
int hosted_create(struct daemon *daemon, const struct term_open *open, const char *directory,
                  struct hosted **hosted, struct error *error);
