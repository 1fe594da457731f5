/* The hosts that a followed sandbox has been refused, for the bar. */
#pragma once

#include "core/base/strings.h"
#include "core/task/task.h"

struct layout;
struct source;

struct refusals {
    struct strings hosts; /* plain names that could be allowed, newest first */
    struct strings asked; /* the user has been asked about these, so they are not shown again */
};

/* A job for one source. It asks only while the link is up, when the watcher decides on sleep. */
task_function refusals_follow;
/* The source whose first host is to be shown: the focused one if it has any. Or NULL. */
struct source *refusals_next(const struct layout *layout);
void refusals_note_asked(struct refusals *refusals, const char *host);
void refusals_free(struct refusals *refusals);
