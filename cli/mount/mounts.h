/* What the other commands need of the mounts. */
#pragma once

#include "cli/invocation.h"
#include "client/base/json.h"
#include "fs/store/conflicts.h"

/* ~/easel, resolved. */
NEVER_NULL char *mounts_default_point(void);
/* Mounts all sandboxes on ~/easel, in the background, unless something is mounted there. */
int mounts_ensure_default(struct task *task, struct invocation *call, struct error *error);
/* The point and address of the running mount that holds `typed`. ENOENT if none does. */
int mounts_find(const char *typed, char **point, char **address, struct error *error);
/* Where a running mount shows the sandbox's root, to be freed; or NULL. */
char *mounts_locate(struct task *task, const struct sandbox *sandbox);
/* `easel sync`, on one mount or, with NULL, on all. */
int mounts_sync(struct task *task, const char *address, bool give_up, struct error *error);
/* Says which mounts still run the version from before an upgrade. */
void mounts_name_outdated(struct task *task);
/* The same, from what control_status has given. */
void mounts_name_outdated_among(const cJSON *entries);
/* On standard error. */
void mounts_name_conflict(const struct conflict *conflict);
/* Tells the mounts that easel itself is about to rewrite a file, so that this is no stale copy. */
void mounts_excuse(struct task *task, const char *provider, const char *sandbox_id,
                   const char *path);
void mounts_excuse_all(struct task *task, const struct sandbox *sandbox,
                       const struct strings *paths);

/* Writes that the running mounts have yet to send to this sandbox (NULL: to any). */
size_t mounts_count_pending(struct task *task, const struct sandbox *sandbox);
/* Gives them a while to send those, since a write that is left would wake the sandbox again. */
void mounts_await_sent(struct task *task, const struct sandbox *sandbox);
