/* The insides of the client, its providers and their sandboxes. Only client/ includes this. */
#pragma once

#include "client/sandbox/kind.h"
#include "core/base/map.h"

struct speaker {
    client_speaker *speak;
    void *context;
};

struct client {
    uv_loop_t *loop;
    struct settings *settings;
    struct provider *providers;
    struct speaker notices;
    struct speaker log;
    struct multi *multi;
    struct tls_cache *tls;
    struct task_group *background; /* work that callers share, so that none of them can cancel it */
    struct list parts;
    struct condition changed;
    struct condition heartbeat;
};

/* Background work that any number of callers wait for. */
struct shared_job {
    bool running;
    struct condition ended;
    struct error failure; /* code 0 after a success */
    int64_t ended_at;
};

struct held_part {
    const struct provider_part *kind;
    void *value;
};

struct provider {
    struct client *client;
    const struct provider_settings *settings;
    char *address;
    char *place;
    struct held_part *parts;
    size_t part_count;
    struct map *sandboxes;   /* all that this process has heard of, by id */
    struct sandbox **listed; /* those that are not gone, by name */
    size_t listed_count;
    struct shared_job listing;
    bool is_foreseen;   /* see registry_foresee */
    bool is_remembered; /* the list on disk is this one */
    bool keeps_no_listing;
};

/* What calls have shown of a sandbox whose reported state is a guess. */
enum finding { FOUND_NOTHING, FOUND_RUNNING, FOUND_STOPPED };

struct sandbox {
    struct provider *provider;
    struct report report;
    uint64_t asked_at; /* by registry_now: when the question behind `report` was sent */
    int64_t heard_at;  /* 0 until the service has reported it, and after it was put in doubt */
    int64_t seen_stopped_at;  /* when it was last reported other than running */
    int64_t hold_retry_at[2]; /* of putting back a hold's interval: asleep, and running */
    int64_t needs_news_at;
    enum finding finding;
    enum { LISTED, MISSED, REMOVED } listing; /* the last listing lacked it; we have deleted it */
    bool has_warned;
    bool has_own_name; /* its label is safe and unique */
    char *title;
    bool in_use;
    bool admitted; /* `report` has passed the gate's checks */
    char *woken_by;
    char *waking_for;
    struct shared_job waking;
    struct shared_job reviewing; /* its egress policy */
    struct condition changed;
    struct list parts;
};

void provider_open(struct provider *provider, struct client *client,
                   const struct provider_settings *settings);
void provider_close(struct provider *provider);
NEVER_NULL struct multi *client_multi(struct client *client);
NEVER_NULL struct tls_cache *client_tls(struct client *client);
/* The path of one of this provider's local files in that place; nothing is made. */
NEVER_NULL char *provider_path(const struct provider *provider, enum place place, const char *name);
/* Makes the private directory for those files, if it is missing. */
int provider_make_directory(const struct provider *provider, enum place place, struct error *error);
/* The path of sandbox_directory; nothing is made. */
NEVER_NULL char *sandbox_directory_path(const struct sandbox *sandbox, enum place place);
void sandbox_close_parts(struct task *task, struct client *client);

/* Starts `function` unless it is running. It must end with shared_job_end. */
void shared_job_start(struct client *client, struct shared_job *job, task_function *function,
                      void *argument);
void shared_job_end(struct shared_job *job, int result, const struct error *error);
int shared_job_await(struct task *task, struct shared_job *job, struct error *error);
