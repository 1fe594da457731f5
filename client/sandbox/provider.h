/* One section of the settings: a source of sandboxes. */
#pragma once

#include "client/client.h"
#include "client/settings/settings.h"

enum { PROVIDER_SANDBOX_LIMIT = 10000 };

enum provider_ability {
    PROVIDER_ENDPOINTS, /* client/sandbox/endpoints.h and client/sandbox/exec_stream.h; else only
                           the link */
    PROVIDER_CREATE,
    PROVIDER_DELETE,
    PROVIDER_SUSPEND,
    PROVIDER_SECRETS,
    PROVIDER_FORK,
    PROVIDER_EGRESS,
    PROVIDER_DECISIONS,
    PROVIDER_IMAGES,
};

enum provider_trait {
    PROVIDER_IS_HERE,        /* its sandboxes run on this machine, and cost nothing */
    PROVIDER_IS_SHARED,      /* a sandbox may be a colleague's */
    PROVIDER_IS_SINGLE,      /* it is one sandbox, and listing it contacts nothing */
    PROVIDER_IS_FORGETFUL,   /* a sandbox can come back as a new, empty machine */
    PROVIDER_HAS_GATEWAY,    /* the guest is its owner's to install, and may be of any release */
    PROVIDER_SLEEPS_SOUNDLY, /* only a resume wakes a sandbox, and its id is enough to dial it */
};

const char *provider_name(const struct provider *provider);
/*
 * Where its sandboxes are, whatever the provider is called and however it is reached today: an
 * Azure group, or the local host's folder. An id names the same sandbox only at the same address.
 */
const char *provider_address(const struct provider *provider);
/* A hash of the address, to name a folder. */
const char *provider_place(const struct provider *provider);
const struct provider_settings *provider_settings(const struct provider *provider);
struct client *provider_client(const struct provider *provider);
bool provider_can(const struct provider *provider, enum provider_ability ability);
bool provider_has(const struct provider *provider, enum provider_trait trait);
/* Fails with ENOTSUP, naming the provider and what it lacks. */
int provider_require(const struct provider *provider, enum provider_ability ability,
                     struct error *error);

/* Splits NAME[@PROVIDER] and picks the provider: the one named, else the first with `ability`. */
int client_provider_for(const struct client *client, const char *typed,
                        enum provider_ability ability, struct provider **provider, char **name,
                        struct error *error);

/* Lists its sandboxes afresh, which wakes none and counts as no activity. Callers share a listing.
 */
int provider_refresh(struct task *task, struct provider *provider, struct error *error);
/* The same without waiting, unless it was listed within `age_ms`. */
void provider_keep_fresh(struct provider *provider, int64_t age_ms);
bool provider_is_refreshing(const struct provider *provider);
/* No listing is under way, and the last did not fail. */
bool provider_is_listed(const struct provider *provider);
/* Whether a listing has ended, or has got as far as making sure that no page is left. */
bool provider_has_answered(const struct provider *provider);
/* How often to list it unasked: `least_ms`, or less often where it has many sandboxes. */
int64_t provider_poll_period(const struct provider *provider, int64_t least_ms);
/* Why the last listing failed; NULL if it did not. */
const struct error *provider_problem(const struct provider *provider);
/* The sandboxes last listed, by name; NULL past the last. The order holds until the next wait. */
struct sandbox *provider_sandbox(const struct provider *provider, size_t index);
/* The one with this id, also if it is gone by now; NULL if this process has not heard of it. */
struct sandbox *provider_sandbox_by_id(const struct provider *provider, const char *id);
/*
 * For an id that a listing lacked, which by itself proves nothing. `*gone` is set only on the
 * service's own answer, given twice.
 */
int provider_confirm_gone(struct task *task, struct provider *provider, const char *id, bool *gone,
                          struct error *error);

/* What a user who mounts its sandboxes must know; or NULL. */
const char *provider_caution(const struct provider *provider);
/* Gets its credentials, and describes them in a text to free: NULL where it needs none. */
int provider_check_login(struct task *task, struct provider *provider, char **finding,
                         struct error *error);
/* A risk in how it, or a sandbox last listed, is set up. To free; or NULL. */
char *provider_advice(const struct provider *provider);

/* What another module keeps for each provider, such as its token. It starts zeroed. */
struct provider_part {
    size_t size;
    void (*release)(void *part); /* what it points to; may be NULL */
};

NEVER_NULL void *provider_part(struct provider *provider, const struct provider_part *kind);

/* How much of the request budget is left for prefetching, from 0 (none) to 100. */
uint32_t provider_spare_percent(struct provider *provider);
