/* Giving a file new content: in the journal, in the view and in the history. */
#pragma once

#include "fs/model/base.h"

/* New content for a file, and what its program knows. */
struct save {
    enum file_operation_kind kind; /* FILE_PUT or FILE_APPEND */
    enum file_manner manner;
    bool is_ranged; /* its body is that of the file's REVISION_RANGED */
    uint64_t body;  /* 0 if it has no bytes */
    uint64_t body_hash;
    uint64_t size;                  /* of the body */
    struct file_expectation digest; /* of the whole file */
    bool is_text;
    struct base base;
    uint32_t base_mode;
    uint64_t base_stamp;
};

/* Fills in the body and digest of a save of these bytes, which are text, made now. */
int save_from_bytes(struct model *model, const struct buf *bytes, struct save *save);
/* Enters it in the journal for all the file's names, and makes it the content. */
int save_enter(struct node *node, const struct save *save, const struct author *author);
/* Enters the program's own version in the history of one name, and returns that history. */
struct history *save_note(const struct dentry *name, const struct version *version,
                          uint64_t program);
/*
 * The file's content, `merged`, is the latest version in its histories with the sandbox's changes.
 * `number` is that of its change if the latest version has been sent as it was, and else 0.
 */
void save_note_merged(struct node *node, const struct buf *merged, uint64_t number);
/* Saves what a merge made of the file's content, of which nobody knows yet. */
int save_merged(struct node *node, const struct buf *merged, const struct author *author);
/* Makes the sandbox's `name` a link of the file that it has for `node`. */
int save_link(struct node *node, struct dentry *name, const struct author *author);
