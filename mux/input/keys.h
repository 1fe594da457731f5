/* Reading the user's terminal, and handing each input to a binding, a dialog or a pane. */
#pragma once

#include "core/task/task.h"
#include "mux/input/decoder.h"

struct mux;
struct pane;
struct binding;

enum keys_focus { KEYS_FOCUS_UNKNOWN, KEYS_FOCUS_IN, KEYS_FOCUS_OUT };

struct keys {
    struct decoder decoder;
    bool after_prefix;
    int64_t repeats_until;
    int64_t numbers_until;  /* panes show their numbers, and a digit selects one */
    enum keys_focus focus;  /* of the user's terminal */
    struct pane *attending; /* the pane that was told that it has the focus */
};

/* The task that reads, until it is cancelled or the terminal is lost. Its argument is the mux. */
task_function keys_keep_reading;

/* Tells the panes that gain and lose the focus. */
void keys_follow_focus(struct mux *mux);
void keys_forget_pane(struct mux *mux, const struct pane *pane);
bool keys_await_pane_number(struct mux *mux);
/* Appends what to press, such as "C-b x". */
void keys_append_name(const struct mux *mux, const struct binding *binding, struct buf *out);
/* The same for exactly this command. False if no key runs it. */
bool keys_append_for(const struct mux *mux, const char *command, struct buf *out);
