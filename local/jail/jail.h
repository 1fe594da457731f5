/* The namespaces and processes of one sandbox. It can be started and ended many times. */
#pragma once

#include "core/base/error.h"
#include "core/task/io.h"
#include "local/jail/layout.h"

struct jail;

NEVER_NULL struct jail *jail_new(void);
/* It must have ended. */
void jail_free(struct jail *jail);

/* Starts afresh, without a network. */
int jail_start(struct task *task, struct jail *jail, const struct layout *layout,
               struct error *error);
/* Returns once all its processes are gone. */
void jail_end(struct task *task, struct jail *jail);
bool jail_is_alive(const struct jail *jail);
/* Whether it has users beside root. */
bool jail_has_users(const struct jail *jail);

int jail_connect(struct task *task, struct jail *jail, struct error *error);
void jail_disconnect(struct task *task, struct jail *jail);

/*
 * Gives init an order, taking over `arguments`, and returns the number of its first answer.
 * ECONNRESET means that there was none. The caller owns the descriptors in `answer` and, after a
 * success, `*further`, on which any later answer arrives. Either may be NULL.
 */
int jail_order(struct task *task, struct jail *jail, enum control_order order, cJSON *arguments,
               struct control_message *answer, int *further);
