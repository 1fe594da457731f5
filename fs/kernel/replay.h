/*
 * Local inotify events for the sandbox's changes. The kernel fires one only for a system call, so a
 * helper process makes that call on the mount, and is shown the state before the change. None of
 * its requests changes anything. Each sandbox has its own, so a slow one holds up no other's
 * events.
 */
#pragma once

#include "fs/kernel/call.h"

/* The `happened` of a volume_host whose context is the kernel. */
void replay_event(void *context, enum model_event event, const struct dentry *name,
                  const struct dentry *from);
/* And its `gone`, which ends that sandbox's helper. */
void replay_note_gone(struct volume *volume);
/* Starts the helper ahead of the first event. */
void replay_prepare(struct kernel *kernel, struct volume *volume);
/* Ends the helpers and drops their events. No more are taken until `replays_off` is cleared. */
void replay_stop_all(struct task *task, struct kernel *kernel);
struct replay *replay_of_process(const struct kernel *kernel, int32_t pid);

/* Whether the kernel still has names that the sandbox vacated before this tick. */
bool replay_has_old_names(const struct volume *volume, uint64_t before);
/* ESTALE for an open that may come by such a name, if a lock or a sync has promised the change. */
int replay_check_open(const struct call *call);

/* Whether this lookup is of a name that is being replayed. */
bool replay_stages(const struct call *call);
/* The handlers for a helper's requests. */
int replay_lookup(struct call *call);
int replay_make(struct call *call);
int replay_remove(struct call *call);
int replay_rename(struct call *call);
