/* The processes that forward a sandbox's ports in the background. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/strings.h"

/* The hidden command that such a process runs. It takes the operands of `easel forward`. */
#define FORWARDERS_COMMAND "forward-in-background"

/* Starts one, and returns 0 once it listens, or its exit status after it has said why it does not.
 */
int forwarders_start(struct task *task, const struct strings *operands, struct error *error);
/* In that process: before it starts any other, and once it listens, which lets its starter go. */
void forwarders_enter(void);
int forwarders_detach(const struct sandbox *sandbox, struct error *error);
/* Ends all of a sandbox's, waits until their ports are free, and counts them. */
int forwarders_stop(struct task *task, const struct sandbox *sandbox, size_t *count,
                    struct error *error);
