/* The sandbox's side of `easel conflicts`. */
#pragma once

#include "fs/content/patch.h"
#include "fs/store/saves.h"

/*
 * Adds the versions that are kept in the sandboxes which have been mounted here, unless `found` has
 * them, and those of `saves` (unless NULL) that were replaced. A suspended sandbox is not woken;
 * the user is told of whatever was left out.
 */
void kept_list_all(struct task *task, struct client *client, struct saves *saves,
                   struct conflicts *found);
int kept_read(struct task *task, struct client *client, const struct conflict *version, int fd,
              struct error *error);
int kept_drop(struct task *task, struct client *client, const struct conflict *version,
              struct error *error);

/* A file without a name. */
int kept_open_scratch(int *fd, struct error *error);

/* Reads the body of a partial conflict. Close `*fd` and free `patch` whatever the result. */
int kept_load_patch(const char *body, uint64_t source_size, struct patch *patch, int *fd,
                    struct error *error);

/* The rest are about the file at the version's path, and first let the mounts send their saves. */

/* EFBIG past `limit`. A missing file reads as empty. */
int kept_read_current(struct task *task, struct client *client, const struct conflict *version,
                      size_t limit, struct buf *content, bool *exists, struct error *error);
/* Saves `content` there. Finding anything but `expected` (NULL: no file) is a new conflict. */
int kept_replace(struct task *task, struct client *client, const struct conflict *version,
                 const struct buf *expected, const struct buf *content, struct error *error);
/* Saves the local file `body` there, or the parts that it holds. What that displaces is kept. */
int kept_restore(struct task *task, struct client *client, const struct conflict *version,
                 const char *body, struct error *error);
