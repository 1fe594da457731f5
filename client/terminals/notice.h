/* The desktop notice of a wait, which any of the user's screens and mounts may send, but only one.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/term/status.h"

enum { NOTICE_GAP_MS = 1000 }; /* between two about one sandbox */

NEVER_NULL char *notice_text(const struct sandbox *sandbox, const struct term_status *status);

/* The same for one wait in every process. */
uint64_t notice_key(const struct sandbox *sandbox, const struct term_status *status);

/* The waits that one process has dealt with lately. A zeroed one is empty. */
struct notice_log {
    struct map *keys;
};

bool notice_log_has(const struct notice_log *log, uint64_t key);
/* False if it was there already. */
bool notice_log_add(struct notice_log *log, uint64_t key);
void notice_log_free(struct notice_log *log);

/* Whether this is the first of the user's processes to deal with that wait. */
bool notice_claim(struct task *task, uint64_t key);

/* Runs `notify_command`, else notify-send. ENOTSUP if there is neither, or no desktop. */
int notice_send(struct task *task, const struct client *client, const char *text,
                struct error *error);

/* A screen holds this descriptor, which may be -1, while it sends the notices. */
int notice_take_over(void);
bool notice_is_taken_over(void);
