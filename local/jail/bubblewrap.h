/* Starting bubblewrap, with the user as root inside and, if wanted, further users beside it. */
#pragma once

#include "core/base/strings.h"
#include "core/task/io.h"
#include "core/task/process.h"

struct bubblewrap {
    struct process *process;
    struct io *pause; /* while it waits for its ids */
    bool has_users;
};

/* Call bubblewrap_map_ids next, once the descriptors that it inherits are closed. */
int bubblewrap_start(uv_loop_t *loop, const struct strings *arguments, const int streams[3],
                     bool wants_users, struct bubblewrap *bubblewrap);
/* Further users are the user's subordinate ids. Without any, root stays alone. */
void bubblewrap_map_ids(struct task *task, struct bubblewrap *bubblewrap);
