/*
 * One sandbox, as last reported. The pointer stays valid until client_close, also once it is gone.
 *
 * Calls that reach a sandbox fail with these codes, and name the sandbox in their error:
 *
 *   SANDBOX_IS_ASLEEP    it is not running, and the access does not wake
 *   SANDBOX_IS_GONE      it was deleted or has failed
 *   SANDBOX_NO_BUDGET    a prefetch found no spare request budget
 *   SANDBOX_UNREACHABLE  nothing was done: no connection, or "not yet" until the deadline
 *   SANDBOX_UNSURE       it may or may not have been done: a time-out, a 5xx or a cut
 *   SANDBOX_NO_ENTRY     no token, a wrong one, or a missing role
 *   SANDBOX_BAD_EGRESS   its egress policy is not the declared one
 *   EPROTO, ECANCELED    the answer made no sense; the task was cancelled
 *
 * Any other code is the service's refusal of that one call (ENOENT, EFBIG, ENOSPC, EINVAL, ...).
 */
#pragma once

#include "client/sandbox/provider.h"
#include "core/base/places.h"

/* Set in what the guest starts, which is how a fork finds the programs that it has inherited. */
#define SANDBOX_VARIABLE "EASEL_SANDBOX_ID"

enum {
    SANDBOX_IS_ASLEEP = -EHOSTDOWN,
    SANDBOX_IS_GONE = -ENXIO,
    SANDBOX_NO_BUDGET = -EBUSY,
    SANDBOX_UNREACHABLE = -ENOTCONN,
    SANDBOX_UNSURE = -ETIMEDOUT,
    SANDBOX_NO_ENTRY = -EKEYREJECTED,
    SANDBOX_BAD_EGRESS = -ENOTRECOVERABLE,
};

enum sandbox_state {
    SANDBOX_UNKNOWN,
    SANDBOX_RUNNING,
    SANDBOX_SUSPENDED,
    SANDBOX_STARTING,
    SANDBOX_SUSPENDING,
    SANDBOX_DELETING,
    SANDBOX_FAILED,
    SANDBOX_GONE, /* by the service's own answer, confirmed */
};

enum access_intent {
    ACCESS_WAKES,    /* the user asked for it */
    ACCESS_QUIET,    /* a reconnect, revalidation or keep-alive: never wakes */
    ACCESS_PREFETCH, /* quiet, sent once, and only from spare budget */
    ACCESS_PRESUMES, /* quiet, and ahead of the look that is under way: see gate_may_presume */
};

struct access {
    enum access_intent intent;
    const char *reason; /* what `woken_by` shows if this wakes it; may be NULL */
};

struct provider *sandbox_provider(const struct sandbox *sandbox);
struct client *sandbox_client(const struct sandbox *sandbox);
const struct provider_settings *sandbox_settings(const struct sandbox *sandbox);
/* A safe path component and URL part. */
const char *sandbox_id(const struct sandbox *sandbox);
/* Its label where that is safe and unique in its provider, else its id. Valid until the next wait.
 */
const char *sandbox_name(const struct sandbox *sandbox);
/* The same, with @PROVIDER where another provider has that name too. */
const char *sandbox_title(const struct sandbox *sandbox);
enum sandbox_state sandbox_state(const struct sandbox *sandbox);
const char *sandbox_state_name(enum sandbox_state state);
/* Suspended, or on its way there. */
bool sandbox_state_is_asleep(enum sandbox_state state);
/* Gone, being deleted or failed: it will not run again. */
bool sandbox_state_is_final(enum sandbox_state state);
/* Whether it is suspended beyond doubt: a provider's word may leave that open. */
bool sandbox_is_surely_suspended(const struct sandbox *sandbox);
/* A danger to it that easel cannot remove, to free; or NULL. It does not name the sandbox. */
char *sandbox_warning(const struct sandbox *sandbox);
/* The reason of the access with which this process last woke it; NULL if it never did. */
const char *sandbox_woken_by(const struct sandbox *sandbox);
/* The absolute path in the sandbox of a checked path under its root. */
NEVER_NULL char *sandbox_path(const struct sandbox *sandbox, const char *path);
/* A private local directory for this sandbox's state in that place, made if missing. */
int sandbox_directory(const struct sandbox *sandbox, enum place place, char **path,
                      struct error *error);
/* Whether `code` is about the sandbox or the way to it, rather than a refusal of one call. */
bool sandbox_is_trouble(int code);

/* What another module keeps for each sandbox, such as its link. */
struct sandbox_part {
    void *(*open)(struct sandbox *sandbox);       /* at first use */
    void (*close)(struct task *task, void *part); /* at client_close, the last opened first */
};

/* The `close` of a part that is one allocation. */
void sandbox_part_free(struct task *task, void *part);
NEVER_NULL void *sandbox_part(struct sandbox *sandbox, const struct sandbox_part *kind);
