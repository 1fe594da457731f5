/* The user's changes that the sandbox does not have yet, in order. */
#pragma once

#include "fs/model/model.h"
#include "fs/model/record.h"

enum change_state {
    CHANGE_QUEUED,
    CHANGE_SENDING,
    CHANGE_PARKED, /* the sandbox has refused it */
    CHANGE_DUE,    /* and it is to be tried again */
};

struct change {
    struct list_link link;
    struct list_link in_file;
    struct record record;
    uint64_t order;
    /* All claimed. One from an earlier mount may lack the node. */
    struct node *node;
    struct dentry *name;
    struct dentry *from; /* the old name in a rename */

    enum change_state state;
    uint64_t sent;  /* the order of its last attempt */
    bool in_doubt;  /* an attempt got no answer, so it may have been applied */
    bool recovered; /* from an earlier mount */
    int refusal;    /* of its last answer */
    int held;       /* the errno that keeps it back, its own or that of a change it depends on */
    bool patient;   /* it was held once, so it wakes nothing until the user asks for a sync */
    bool urgent;    /* a program waits for it in fsync */
    int32_t session;
    struct barrier *barrier; /* who waits for this FILE_CREATE */
    struct upload_aid *aid;  /* the host's */
};

/* The wait for a lock file (barrier.h). */
struct barrier {
    struct change *change; /* until it is answered */
    int refusal;
    struct node *node; /* held, once the sandbox has made it */
};

/* A displaced version that has been dealt with, and that may be displaced once more. */
struct excuse {
    uint64_t hash;
    enum file_operation_kind kind;
};

struct pending {
    uint64_t journal;
    uint64_t last_number;
    struct list changes;
    struct list collecting;
    size_t parked;    /* with a refusal */
    size_t recovered; /* those from an earlier mount that are not held */
    bool any_held;
    bool any_urgent;
    struct excuse excuses[16];
    size_t excuse_count;
};

NEVER_NULL struct pending *pending_new(uint64_t journal);
void pending_free(struct pending *pending);

/* A change of `name` that leaves `node`, which may be NULL, as it is now. */
NEVER_NULL struct change *pending_prepare(enum file_operation_kind kind, struct dentry *name,
                                          struct node *node);
/* Takes over the change and its base, and enters it in the journal. `author` may be NULL. */
int pending_add(struct change *change, const struct author *author);
/* For one that is in the journal already. */
void pending_attach(struct model *model, struct change *change);
/* Makes it, in its place, a change that was never sent. */
void pending_renumber(struct model *model, struct change *change);
/* Ends its claims, so that the view follows the sandbox there again. */
void pending_release(struct model *model, struct change *change);
/* Takes it out of the journal and of whichever list it is in, and frees it. */
void pending_remove(struct model *model, struct change *change);
/* `later` displaces what `earlier` would have, which has not run and never will. */
void pending_inherit(struct model *model, struct change *later, struct change *earlier);

size_t pending_count(const struct model *model);
/* The lowest number of that journal that is still needed. */
uint64_t pending_floor(const struct model *model, uint64_t journal);
/* Whether a change up to `order` is still on its way, rather than delivered or held. */
bool pending_is_sending(const struct model *model, uint64_t order);
/* The first change of `node` up to `order`; with NULL, the first that is not held. */
const struct change *pending_first(const struct model *model, const struct node *node,
                                   uint64_t order);
/* The errno that holds back a change of this name, or 0. */
int pending_refusal_at(const struct model *model, const struct dentry *name);
/* The last of a file's pending writes that is a whole version, or NULL. */
struct change *pending_last_save(const struct node *node);
