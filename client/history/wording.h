/* The words for a step, the same on the command line and in the screen. Each is to be freed. */
#pragma once

#include "client/history/reply.h"

/* "agent in claude", "agents in a and b", "you", "sandbox" or "undo of 7". */
NEVER_NULL char *wording_author(const struct timeline_step *step);
/* By the local clock, with the date unless that is today's. */
NEVER_NULL char *wording_time(const struct timeline_step *step);
/* "running", "undone" or "". Not to be freed. */
NEVER_NULL const char *wording_state(const struct timeline_step *step);
/* The first `most` of `total` paths, and how many more there are. */
NEVER_NULL char *wording_paths(const struct strings *paths, uint64_t total, size_t most);
/* "node_modules (ignored), film.mov (over 16 MiB)" */
NEVER_NULL char *wording_omissions(const struct omissions *omissions, size_t most);
/* Not to be freed. */
NEVER_NULL const char *wording_omission(enum omission omission);
