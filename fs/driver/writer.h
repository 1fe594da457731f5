/* The body of a file's revision (fs/model/revision.h): writing to it, and when it is published. */
#pragma once

#include "fs/driver/volume.h"

/* Makes the file, with a revision. */
int writer_create(struct dentry *name, uint32_t mode, bool appends, const struct author *author);
/* Gives the file a revision, unless it has one, that holds at least its first `keep` bytes. */
int writer_need(struct node *node, struct demand *demand, const struct author *author,
                uint64_t keep);
/* The same for one that is only appended to. */
int writer_need_append(struct node *node, struct demand *demand, const struct author *author);
/* EFBIG if no file can be this long. */
int writer_check_size(const struct node *node, uint64_t size);
int writer_write(struct node *node, const void *bytes, size_t length, uint64_t offset,
                 bool appends);
int writer_resize(struct node *node, uint64_t size);
/* A descriptor was closed. Others may still be open. */
int writer_flush(struct node *node);
/* From now on a crash leaves the revision under the conflicts. */
int writer_protect(struct node *node);
/* The file has another name now, or none. */
void writer_note_rename(struct node *node);

/* The last handle that could write has gone, or the last of all. */
void writer_finish(struct node *node);
/* Whether a revision that nobody can write to has failed to enter the journal. It tries again. */
bool writer_any_stuck(struct volume *volume);
/* Whether a close may be on its way. */
bool writer_any_closing(const struct volume *volume);
/* The mount is ending. What is closed is published, and the rest is left for the conflicts. */
void writer_leave_all(struct volume *volume, bool all_closed);
/* A task that publishes appends in time; its argument is the volume. */
void writer_run(struct task *task, void *argument);

/* The members of struct model_host. */
int writer_seal(struct node *node, uint64_t size, uint64_t *hash);
void writer_end(struct node *node);
