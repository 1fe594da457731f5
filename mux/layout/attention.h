/* Which terminals wait for the user, with or without a pane, in all sandboxes that are followed. */
#pragma once

#include "mux/layout/source.h"

/* A zeroed one starts a walk. It is valid until the caller next waits. */
struct waiter {
    struct source *source;
    const struct term_status *status;
    size_t index;           /* in the source's roster */
    struct list_link *pane; /* the last one looked at, for temporary terminals */
};

/* These move on to the next terminal, and to the next that waits. False after the last. */
bool attention_next_terminal(const struct layout *layout, struct waiter *waiter);
bool attention_next(const struct layout *layout, struct waiter *waiter);
/* Sends a desktop notice for each that has begun to wait. */
void attention_tend(struct layout *layout);
/* Shows the one after the focused pane, opening a window for it if need be. */
int attention_jump(struct layout *layout, struct error *error);
