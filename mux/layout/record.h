/* A screen's windows as JSON, and back. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"

struct layout;

struct record_wish {
    bool is_news;  /* from a screen that is open, and will finish making its own terminals */
    bool is_alone; /* no other screen is open, so nobody else will */
    /* That terminal is opened by its name, whichever has it now. Both may be NULL. */
    const struct sandbox *sandbox;
    const char *terminal;
};

NEVER_NULL cJSON *record_of(const struct layout *layout);
/* Asks the providers, for a moment, if the record names a sandbox that is not known. */
void record_look_up(struct task *task, struct layout *layout, const cJSON *record);
/*
 * Makes the windows those of the record, waking nothing. Panes that are there already stay as they
 * are. It leaves out what makes no sense, and panes of unknown sandboxes.
 */
void record_apply(struct layout *layout, const cJSON *record, const struct record_wish *wish);
