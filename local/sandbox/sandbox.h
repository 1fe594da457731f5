/*
 * One sandbox and its changes of state. A call that needs it running gives EHOSTDOWN otherwise;
 * one that needs another state gives EALREADY.
 */
#pragma once

#include "core/base/error.h"
#include "local/common/json.h"
#include "local/jail/jail.h"

struct sandbox;

/* The host's folders. They outlive every sandbox. */
struct folders {
    char *sandboxes;
    char *images;
    char *secrets;
    char *scratch; /* for what is half made or half removed; emptied at each start */
};

/* A use of a running sandbox. It lies on its task's stack. */
struct sandbox_use {
    struct list_link link;
    /* Set for a stream: a stop cancels this task, and being open is no activity. */
    struct task *stream;
};

/* A stopped sandbox that lives in `folder`, or a failed one if `record` is NULL. Takes both. */
NEVER_NULL struct sandbox *sandbox_new(const struct folders *folders, char *folder, cJSON *record);
NEVER_NULL struct sandbox *sandbox_retain(struct sandbox *sandbox);
void sandbox_release(struct sandbox *sandbox);

const char *sandbox_id(const struct sandbox *sandbox);
const char *sandbox_folder(const struct sandbox *sandbox);
const cJSON *sandbox_spec(const struct sandbox *sandbox);
struct jail *sandbox_jail(const struct sandbox *sandbox);
/* As the service reports it. */
NEVER_NULL cJSON *sandbox_describe(const struct sandbox *sandbox);
NEVER_NULL cJSON *sandbox_decisions(const struct sandbox *sandbox);
/* A program's list of NAME=VALUE. `further` maps names to values, and may be NULL. */
NEVER_NULL cJSON *sandbox_environment(const struct sandbox *sandbox, const cJSON *further);

int sandbox_resume(struct task *task, struct sandbox *sandbox, struct error *error);
int sandbox_stop(struct task *task, struct sandbox *sandbox, struct error *error);
/* Ends its processes for good. Returns false if another task has that in hand already. */
bool sandbox_retire(struct task *task, struct sandbox *sandbox);
/* Stops it whenever it is idle, until it is retired. Takes over a reference. */
task_function sandbox_watch_idleness;

int sandbox_set_lifecycle(struct task *task, struct sandbox *sandbox, const cJSON *lifecycle,
                          struct error *error);
int sandbox_set_egress(struct task *task, struct sandbox *sandbox, const cJSON *policy,
                       struct error *error);
/* How its proxy reaches the world. It is not stored, as it may hold a password. NULL is allowed. */
void sandbox_set_uplink(struct sandbox *sandbox, const cJSON *uplink);
/* Copies its own files to "root" in `folder`, with its processes frozen meanwhile. */
int sandbox_copy_files(struct task *task, struct sandbox *sandbox, const char *folder,
                       struct error *error);

int sandbox_enter(struct sandbox *sandbox, struct sandbox_use *use, struct error *error);
void sandbox_leave(struct sandbox *sandbox, struct sandbox_use *use);
void sandbox_note_activity(struct sandbox *sandbox);
