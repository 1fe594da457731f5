/*
 * The files beside a journal that hold the bytes of its changes. One with bytes that the user has
 * written and that exist nowhere else has a label, a symlink to the text of its path. So it can be
 * salvaged whatever becomes of the database. Results are 0 or a negative errno.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"

struct bodies;

int bodies_open(const char *journal_folder, struct bodies **opened, struct error *error);
/* NULL is allowed. */
void bodies_close(struct bodies *bodies);

int bodies_create(const struct bodies *bodies, uint64_t *body, int *fd);
/* A descriptor for reading and writing, or a negative errno. */
int bodies_open_one(const struct bodies *bodies, uint64_t body);
NEVER_NULL char *bodies_path(const struct bodies *bodies, uint64_t body);
/* Its label goes too. 0 stands for none, here and below. */
void bodies_remove(const struct bodies *bodies, uint64_t body);

/* Unless it is to `replace` one, a label that is there stays. */
int bodies_label(const struct bodies *bodies, uint64_t body, const char *path, bool replace);
void bodies_unlabel(const struct bodies *bodies, uint64_t body);
/* To free; NULL if it has none. */
char *bodies_read_label(const struct bodies *bodies, uint64_t body);
bool bodies_any_labelled(const struct bodies *bodies);

/* All that there are, to free. */
NEVER_NULL uint64_t *bodies_list(const struct bodies *bodies, size_t *count);
/* Adds the folders that have to be synced for a new body to last. */
void bodies_add_folders(const struct bodies *bodies, struct strings *paths);
