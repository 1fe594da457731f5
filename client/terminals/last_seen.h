/*
 * What this user last saw of a sandbox's terminals, kept in the cache folder to be shown while it
 * sleeps. Whatever cannot be read or written is simply not remembered.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/term/status.h"
#include "core/vt/screen.h"

bool last_seen_has_list(const struct sandbox *sandbox);
/* Each as term_status_freeze leaves it. */
void last_seen_load_list(const struct sandbox *sandbox, struct term_list *list);
/* Also forgets the screens of terminals that are not in it. */
void last_seen_save_list(struct task *task, const struct sandbox *sandbox,
                         const struct term_list *list);

/* Finds the terminal by the id in `status`, else by the name, else the oldest that runs. */
bool last_seen_load_terminal(const struct sandbox *sandbox, struct term_status *status,
                             struct vt_screen *screen);
void last_seen_save_terminal(struct task *task, const struct sandbox *sandbox,
                             const struct term_status *status, const struct vt_screen *screen);
void last_seen_forget_terminal(struct task *task, const struct sandbox *sandbox, uint64_t id);
