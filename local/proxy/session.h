/* One connection of a sandbox's program to the proxy. */
#pragma once

#include "core/task/task.h"
#include "local/proxy/authority.h"
#include "local/proxy/uplink.h"

/* What all sessions of a sandbox go by. The policy may be replaced whenever they wait. */
struct session_rules {
    cJSON *policy;
    cJSON *decisions;
    char *secrets_folder;
    struct uplink *uplink;
    struct authority *authority;
    struct list sessions;
};

/* Serves the connection to its end. Takes over `fd`. */
void session_serve(struct task *task, struct session_rules *rules, int fd);
/* Ends those whose host the policy now treats differently. */
void session_review(struct session_rules *rules);
