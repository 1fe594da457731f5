/*
 * The table that describes a type of provider completely. A function is NULL where the provider
 * cannot do that. Only client/ includes this.
 */
#pragma once

#include "client/egress/egress.h"
#include "client/sandbox/decisions.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/exec_stream.h"
#include "client/sandbox/lifecycle.h"
#include "client/sandbox/report.h"
#include "client/sandbox/shell.h"
#include "client/settings/keys.h"

struct dialled;
struct service;

/* A sandbox to be made. */
struct order {
    const struct sandbox_plan *plan;
    struct egress egress;
    char nonce[REPORT_NONCE_SIZE]; /* to be stored with it, and reported */
    char *image;                   /* from `prepare`; may be NULL */
    struct sandbox *parent;        /* of a fork; else NULL */
    char *snapshot;                /* of `parent` */
};

struct kind_making {
    /* Refuses, without a request, what the provider cannot make. */
    int (*check)(const struct sandbox_plan *plan, struct error *error);
    /* Long work that may be interrupted, for a plan that names an image. May be NULL. */
    int (*prepare)(struct task *task, struct provider *provider, struct order *order,
                   struct error *error);
    /* Makes at most one. After SANDBOX_UNSURE the caller looks for the nonce. */
    int (*create)(struct task *task, struct provider *provider, const struct order *order,
                  struct report *report, struct error *error);
};

struct kind_forking {
    /* Of the parent, which is running. Sets `order->snapshot`. */
    int (*snapshot)(struct task *task, struct order *order, struct error *error);
    /* Gives a fork what its snapshot did not carry over. May be NULL. */
    int (*inherit)(struct task *task, struct sandbox *fork, const struct order *order,
                   struct error *error);
    /* Also called after a `snapshot` whose outcome is unknown. */
    int (*drop_snapshot)(struct task *task, const struct order *order, struct error *error);
};

/* `suspend` and `resume` are sent once, and the caller then looks. See ERROR_WRONG_STATE. */
struct kind_sleeping {
    int (*suspend)(struct task *task, struct sandbox *sandbox, struct error *error);
    int (*resume)(struct task *task, struct sandbox *sandbox, struct error *error);
    /* Starts the idle time of one that is working anew. It wakes none. */
    void (*keep_awake)(struct task *task, struct sandbox *sandbox);
    /* Changes the idle time, which is how it is held where the kind has no `hold`. */
    int (*set_idle)(struct task *task, struct sandbox *sandbox, int64_t seconds,
                    struct error *error);
};

struct kind_policy {
    /* 0 if the policy last reported is that one. ERROR_UNKNOWN_PART for a field that is new. */
    int (*judge)(const struct sandbox *sandbox, const struct egress *egress, struct error *error);
    /* Replaces the policy. It wakes nothing, and so may fail with ERROR_WRONG_STATE. */
    int (*apply)(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                 struct error *error);
    bool (*uses_secret)(const cJSON *policy, const char *name);
    /* Calls decisions_add for each. May be NULL. */
    int (*decisions)(struct task *task, struct sandbox *sandbox, struct decisions *decisions,
                     struct error *error);
};

/* Names and values are checked. */
struct kind_secrets {
    /* Calls secrets_add_name for each. ERROR_NO_ROUTE where the service lists none. */
    int (*list)(struct task *task, struct provider *provider, struct strings *names,
                struct error *error);
    int (*set)(struct task *task, struct provider *provider, const char *name, const char *value,
               struct error *error);
    int (*remove)(struct task *task, struct provider *provider, const char *name,
                  struct error *error);
};

/* What stands behind images.h. */
struct kind_images {
    int (*list)(struct task *task, struct provider *provider, cJSON *images, struct error *error);
    /* A reference as the list would give it. To free. */
    char *(*spell_out)(const char *reference);
    int (*remove)(struct task *task, struct provider *provider, const char *id,
                  struct error *error);
};

/* What stands behind endpoints.h and exec_stream.h. Paths are checked. */
struct kind_endpoints {
    int (*read)(struct task *task, struct sandbox *sandbox, const struct access *access,
                const char *path, struct body_sink *sink, struct error *error);
    int (*upload)(struct task *task, struct sandbox *sandbox, const struct access *access,
                  const char *path, const struct body_source *source, uint32_t mode,
                  struct error *error);
    int (*list)(struct task *task, struct sandbox *sandbox, const struct access *access,
                const char *path, struct endpoints_listing *listing, struct error *error);
    int (*stat)(struct task *task, struct sandbox *sandbox, const struct access *access,
                const char *path, struct endpoints_entry *entry, struct error *error);
    int (*mkdir)(struct task *task, struct sandbox *sandbox, const struct access *access,
                 const char *path, uint32_t mode, struct error *error);
    int (*remove)(struct task *task, struct sandbox *sandbox, const struct access *access,
                  const char *path, struct error *error);
    int (*open_stream)(struct task *task, struct sandbox *sandbox, const struct access *access,
                       const struct exec_start *start, struct exec_stream **stream,
                       struct error *error);
};

struct provider_kind {
    struct provider_type type;
    uint32_t traits;     /* a bit for each enum provider_trait */
    const char *caution; /* what a user who mounts it must know; may be NULL */
    /* See provider_address. To free. */
    char *(*address)(const struct provider_settings *settings);
    const struct service *service; /* for client/rest */

    int (*list)(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error);
    /* Reports SANDBOX_GONE only on the service's own word. The gate confirms that. */
    int (*look)(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error);
    /* Returns when the provider has accepted it. */
    int (*remove)(struct task *task, struct sandbox *sandbox, struct error *error);
    /* Shortens `*milliseconds` to what the provider grants. */
    int (*hold)(struct task *task, struct sandbox *sandbox, int64_t *milliseconds,
                struct error *error);
    /* Runs one line of POSIX sh, for shell.h. */
    int (*shell)(struct task *task, struct sandbox *sandbox, const struct access *access,
                 const struct shell_call *call, struct shell_result *result, struct error *error);
    /*
     * Makes one attempt at a pipe to the guest; see client/link/dial.h. Fails with DIAL_NO_GUEST
     * and the reason where trying again is useless, and with SANDBOX_IS_ASLEEP where it would wake
     * the sandbox and `access` does not.
     */
    int (*dial)(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error);
    /* Does ahead what of a dial concerns no sandbox, and holds that ready for a while. */
    void (*preconnect)(struct task *task, struct provider *provider);

    const struct kind_making *making;
    const struct kind_forking *forking;
    const struct kind_sleeping *sleeping;
    const struct kind_policy *policy;
    const struct kind_secrets *secrets;
    const struct kind_images *images;
    const struct kind_endpoints *endpoints;

    /* For the user. Each text is to free, or NULL. */
    char *(*welcome)(const struct sandbox *sandbox); /* about one that has just been made */
    char *(*warning)(const struct sandbox *sandbox); /* see sandbox_warning */
    /* See provider_check_login and provider_advice. */
    int (*check_login)(struct task *task, struct provider *provider, char **finding,
                       struct error *error);
    char *(*advice)(const struct provider *provider);
};

NEVER_NULL const struct provider_kind *provider_kind(const struct provider *provider);
NEVER_NULL const struct provider_kind *sandbox_kind(const struct sandbox *sandbox);
NEVER_NULL const struct report *sandbox_report(const struct sandbox *sandbox);
