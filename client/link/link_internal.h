/* What link.c, reconnect.c and carrier.c share. Not for use outside this folder. */
#pragma once

#include "client/link/dial.h"
#include "client/link/link.h"
#include "core/link/session.h"

struct link {
    struct sandbox *sandbox;
    struct session *session;
    uint64_t session_id;      /* 0 while the guest can have none */
    int64_t unwelcomed_since; /* by clock_wall_ms, while the guest may not have heard of it; or 0 */
    uint64_t machine;
    bool is_shared; /* of the present pipe: see struct dialled */
    bool has_joined;
    struct task_group *tasks;
    bool is_closing;
    bool awaits_hang_up; /* see link_confirm_goodbye; cleared when the guest has hung up */

    enum link_state state;
    int64_t state_since;
    struct error problem;
    struct condition changed;

    bool should_wake; /* the next attempt may wake the sandbox, for `wake_reason` */
    char *wake_reason;
};

/* `problem` is needed for the states in which the link cannot be used. */
void link_set_state(struct link *link, enum link_state state, const struct error *problem);

/* A task on a link, which connects it again and again until its state is final. */
void reconnect_run(struct task *task, void *argument);

/* Dials once and carries the session until that pipe breaks. Sets LINK_UP, and no other state. */
int carrier_run(struct task *task, struct link *link, const struct access *access,
                struct error *error);
