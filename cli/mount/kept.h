/* The sandbox's side of `easel conflicts`. */
#pragma once

#include "fs/store/conflicts.h"

/*
 * Adds the versions that are kept in the sandboxes which have been mounted here, unless `found` has
 * them. A suspended sandbox is not woken; the user is told that it was left out.
 */
void kept_list_all(struct task *task, struct client *client, struct conflicts *found);
int kept_read(struct task *task, struct client *client, const struct conflict *version, int fd,
              struct error *error);
int kept_drop(struct task *task, struct client *client, const struct conflict *version,
              struct error *error);
/* Saves the local file `body` under the version's path. What that displaces is kept. */
int kept_restore(struct task *task, struct client *client, const struct conflict *version,
                 const char *body, struct error *error);
