/*
 * One terminal as its host keeps it: the emulator, the input on its way to the program, and the
 * clients that view it. The host is the guest's daemon, or the client itself for a temporary
 * terminal. It does the I/O and tells the time, as values of clock_ms.
 */
#pragma once

#include "core/term/protocol.h"
#include "core/term/sync.h"

struct console;
struct viewer;

/* How long input pauses once the program has read what came before. */
enum { CONSOLE_PAUSE_MS = 200 };

/* `open->name` must be valid. */
NEVER_NULL struct console *console_new(const struct term_open *open);
/* Its viewers must have been freed. */
void console_free(struct console *console);

/* Returns whether it counts as work. */
bool console_output(struct console *console, const void *bytes, size_t length, int64_t now);
void console_exited(struct console *console, int status);
/* `is_first` if the program that the terminal began with has the foreground. */
void console_set_foreground(struct console *console, const char *program, const char *cwd,
                            bool is_first);
void console_set_tty(struct console *console, enum sync_tty tty);
/* Whether there is input that no output is known to have followed. */
bool console_awaits_echo(const struct console *console);
/* Before console_output: the program has read all that was written to it. */
void console_input_was_read(struct console *console);
/* A job has left the foreground, and its status with it. */
void console_lapse(struct console *console);

/*
 * Fills the viewers' outboxes with what is due. Call it after every other call here, and again at
 * the time that it returns, which is CLOCK_NEVER for a terminal at rest.
 */
int64_t console_settle(struct console *console, int64_t now);

enum console_write { CONSOLE_NOTHING, CONSOLE_BYTES, CONSOLE_PAUSE };

bool console_has_write(const struct console *console);
/* The next thing to do for the program: write `bytes`, which are replaced, or pause. */
enum console_write console_take_write(struct console *console, struct buf *bytes, size_t most);

/* The host gives the program's terminal this screen's size. */
const struct vt_screen *console_screen(const struct console *console);
const struct term_status *console_status(const struct console *console);
/* Rises whenever the status changes. */
uint64_t console_status_version(const struct console *console);

/* Messages for the client are added to `outbox`, as term_stream_put does, while it is short. */
NEVER_NULL struct viewer *viewer_new(struct console *console, const struct term_open *open,
                                     uint64_t epoch, int64_t age_ms, struct buf *outbox);
void viewer_free(struct viewer *viewer);

enum viewer_result {
    VIEWER_HANDLED,
    VIEWER_TYPED, /* input for the program, which counts as work */
    VIEWER_KILL,
    VIEWER_MALFORMED,
    VIEWER_BUSY, /* the program has TERM_UNREAD_MAX to read: offer the message again later */
};

enum viewer_result viewer_receive(struct viewer *viewer, const void *message, size_t length);
