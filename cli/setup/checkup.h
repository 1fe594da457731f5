/* The findings of `easel doctor`, one line each. */
#pragma once

#include "client/client.h"

struct checkup {
    size_t failures;
};

/* Prints `error` as a failure if `result` is one, and else the text. */
void checkup_note(struct checkup *checkup, const char *subject, int result,
                  const struct error *error, const char *format, ...) PRINTF_LIKE(5, 6);
/* A risk that is no failure. It takes over `text`, which may be NULL. */
void checkup_warn(const char *subject, char *text);

/* FUSE, the guests, the WebSocket library and, if `has_local`, namespaces. */
void checkup_machine(struct task *task, struct checkup *checkup, bool has_local);
/* Each provider's token, audience, reachability and role. */
void checkup_providers(struct task *task, struct checkup *checkup, struct client *client);
/* Its egress and its guest, unless it is asleep. */
void checkup_sandbox(struct task *task, struct checkup *checkup, struct sandbox *sandbox);
