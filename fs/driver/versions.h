/* Earlier versions of files on this computer: for merging in the cache, and the user's saves. */
#pragma once

#include "fs/driver/volume.h"

/* The members of struct model_host. */
void versions_keep(struct node *node, const struct file_expectation *digest);
void versions_keep_bytes(struct model *model, const struct file_expectation *digest,
                         const struct buf *bytes);
bool versions_load(struct model *model, const struct file_expectation *digest, struct buf *bytes);
void versions_discard(struct model *model, const struct file_expectation *digest);
void versions_note_replaced(struct model *model, const char *path,
                            const struct file_expectation *saved);

/* For a change that the sandbox has made, before the model hears of it. */
void versions_keep_save(struct volume *volume, const struct change *change);
