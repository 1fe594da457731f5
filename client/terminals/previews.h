/*
 * Keeps the screens of a sandbox's waiting terminals at hand, so that each is remembered if the
 * sandbox falls asleep, whether or not it ever had a pane.
 */
#pragma once

#include "client/terminals/terminal.h"

enum { PREVIEWS_MAX = 32 };

/* Set the first three in a zeroed one. */
struct previews {
    struct sandbox *sandbox;
    void (*changed)(void *context);
    void *context;
    struct terminal *terminals[PREVIEWS_MAX];
    size_t count;
};

/* Keeps those that wait in `list`, and lets go of the others. Returns whether any went. */
bool previews_keep(struct task *task, struct previews *previews, const struct term_list *list);
/* NULL unless it is kept. */
const struct terminal *previews_find(const struct previews *previews, uint64_t id);
/* Whether each has its screen, or will not get it for now. */
bool previews_are_settled(const struct previews *previews);
