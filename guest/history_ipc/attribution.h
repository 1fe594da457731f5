/* Telling the recorder whose the changes are. Nothing here fails, or waits for it for long. */
#pragma once

#include "core/files/operation.h"
#include "guest/history_ipc/ipc.h"
#include "guest/service.h"

/* For one batch of the user's operations. */
struct attribution {
    struct ipc ipc;
    size_t unanswered;
    bool is_late;   /* so it is not waited for again */
    size_t claimed; /* operations that the claim is still held for */
};

void attribution_open(struct task *task, const struct guest *guest,
                      struct attribution *attribution);
/*
 * What happens to the operation's paths between these two is the user's doing. The removals that
 * follow a removal in `unread` are claimed with it, to save the wait for each; so release after
 * every operation, also one that was not run.
 */
void attribution_claim(struct task *task, struct attribution *attribution,
                       const struct file_operation *operation, struct unpack unread);
void attribution_release(struct task *task, struct attribution *attribution);
void attribution_close(struct task *task, struct attribution *attribution);

/* The history gives way, if that helps a write of so many bytes. */
void attribution_ask_for_space(struct task *task, const struct guest *guest, uint64_t bytes);

struct attribution_turn;

/* `began` is by clock_ms. A task of `group` tells of the turn. */
NEVER_NULL struct attribution_turn *attribution_begin_turn(struct task_group *group,
                                                           const char *root, const char *terminal,
                                                           int64_t began);
/* Frees it. */
void attribution_end_turn(struct attribution_turn *turn);
