/* The changes that the sandbox does not have yet: the journal, and what each means to the tree. */
#pragma once

#include "fs/store/journal.h"
#include "fs/volume/volume.h"

struct change {
    struct list_link link;
    struct journal_record record;
    uint64_t order;
    /* A change that an earlier mount left has none of these three. */
    struct node *node;   /* held */
    struct dentry *name; /* pinned */
    struct dentry *from; /* pinned: the old name in a rename */
    bool recovered;
    bool sending;
    int refusal;  /* of its last attempt, if that parked it */
    bool due;     /* parked, but to be tried again */
    int held;     /* the errno that keeps it back, its own or that of a change it depends on */
    bool patient; /* it was held once, so it wakes nothing until the user asks for a sync */
    struct barrier *barrier; /* who waits for this FILE_CREATE */
    uint64_t revision_body;  /* the journal's note that this replaces */
    int source;              /* -1, or open on what the sandbox should have at `source_path` */
    char *source_path;
};

/* Lock files that were made in a row, without a gap for others. */
struct lock_run {
    uint32_t length;
    struct node *last; /* held */
    int64_t last_ms;
    bool nested; /* the last was made while the one before was held */
};

struct outbox {
    struct journal *journal;
    char *folder;
    struct list changes;
    struct list collecting;
    uint64_t last_order;
    size_t parked;
    size_t recovering; /* changes from an earlier mount that are not held */
    size_t sources;
    struct condition work;
    struct condition collectable;
    bool hurried;
    bool unsorted;       /* some change may still be marked as held */
    bool stuck;          /* the journal cannot be written, so nothing can be sent */
    bool may_adopt;      /* another abandoned journal may be waiting */
    int64_t advanced_ms; /* when a batch last went through */
    struct lock_run locks;
    struct error problem; /* why the first parked change is parked */
};

int outbox_open(struct volume *volume, struct error *error);
void outbox_start(struct volume *volume);
/* The tree has been freed. */
void outbox_close(struct volume *volume);
struct journal *outbox_journal(const struct volume *volume);

NEVER_NULL struct change *outbox_new_change(void);
/* A change of `name`, with the mode and time of `node`, which may be NULL. */
NEVER_NULL struct change *outbox_prepare(enum file_operation_kind kind, struct dentry *name,
                                         struct node *node);
/* Takes over `fd`, which is -1 or open on the content that the sandbox has for `source`. */
void outbox_offer_source(struct change *change, int fd, const struct node *source);
/* Takes over the change and enters it in the journal. */
int outbox_add(struct volume *volume, struct change *change, struct error *error);
/* Frees what it holds in the tree, once the sandbox has it or never will. */
void outbox_unpin(struct volume *volume, struct change *change);
/* Takes it out of the journal and of whichever list it is in, and frees it. */
void outbox_remove(struct volume *volume, struct change *change);

/* Ends any pause between attempts. */
void outbox_hurry(struct volume *volume);
/* Tries the parked changes again. */
void outbox_retry(struct volume *volume, bool may_wake);
size_t outbox_pending(const struct volume *volume);
/* Whether a change up to `order` is still on its way, rather than delivered or held. */
bool outbox_is_sending(const struct volume *volume, uint64_t order);
uint64_t outbox_last_order(const struct volume *volume);
/* Waits for the changes of `node` (NULL: all that are not held) up to `order`. */
int outbox_need_sent(const struct volume *volume, const struct node *node, uint64_t order,
                     const struct demand *demand);
const char *outbox_problem(const struct volume *volume);
bool outbox_is_recovering(const struct volume *volume);
bool outbox_is_stuck(const struct volume *volume);
/* Whether a program here may be relying on a lock file. */
bool outbox_holds_lock(const struct volume *volume);
/* The errno that holds back a change of this name, or 0. */
int outbox_refusal_at(const struct volume *volume, const struct dentry *name);
