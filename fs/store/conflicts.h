/* Versions that would otherwise be lost. They stay on this computer until the user drops them. */
#pragma once

#include "client/files/files.h"

enum { CONFLICT_ID_SIZE = 11 };

/* Records hold these numbers. */
enum conflict_kind {
    CONFLICT_DISPLACED,   /* the sandbox's version, which a local save or delete replaced unseen */
    CONFLICT_UNSENT,      /* a local save that cannot reach its sandbox */
    CONFLICT_UNFINISHED,  /* local data that was written but never published */
    CONFLICT_KEPT,        /* no conflict: a replaced version that is kept in the sandbox */
    CONFLICT_OVERWRITTEN, /* either side's change, which the other undid with a stale copy */
    CONFLICT_SAVE,        /* no conflict: a local save that is kept on this computer */
    CONFLICT_PARTIAL,     /* local writes without the rest of their file, as fs/content/patch.h */
};

struct conflict {
    char id[CONFLICT_ID_SIZE];
    enum conflict_kind kind;
    bool is_partial; /* a CONFLICT_PARTIAL, or a CONFLICT_SAVE in the same form */
    char *provider;
    char *sandbox_id;
    char *sandbox; /* its name at the time */
    char *path;
    int64_t time_ms;
    struct files_kept_id origin; /* of a version from the sandbox; else the journal and body */
};

struct conflicts {
    struct conflict *items;
    size_t count;
    size_t capacity;
};

/* The sandbox that something belongs to, which may be long gone. */
struct conflict_owner {
    const char *provider;
    const char *id;
    const char *name;
};

struct conflict_owner conflicts_owner(const struct sandbox *sandbox);
/* Its id follows from `origin`, so recording one twice makes one. */
struct conflict conflicts_describe(struct conflict_owner owner, enum conflict_kind kind,
                                   const char *path, struct files_kept_id origin);
void conflict_free(struct conflict *conflict);
const char *conflicts_kind_name(enum conflict_kind kind);

/* Records it, moving the file `body` here. NULL stands for an empty one. */
int conflicts_record(const struct conflict *conflict, const char *body, struct error *error);
/*
 * `base` is NULL, or a file that is moved here too: the version that the body was made from. All is
 * on the disk when either returns.
 */
int conflicts_record_with_base(const struct conflict *conflict, const char *body, const char *base,
                               struct error *error);
NEVER_NULL char *conflicts_body_path(const char *id);
/* Nothing is there if the base is not known. */
NEVER_NULL char *conflicts_base_path(const char *id);
/* True the first time that anyone asks about a conflict. */
bool conflicts_take_news(const char *id);
int conflicts_drop(const char *id, struct error *error);
/* Oldest first. */
int conflicts_read(struct conflicts *conflicts, struct error *error);
size_t conflicts_count(void);

/* Takes over `conflict`. */
void conflicts_add(struct conflicts *conflicts, struct conflict conflict);
const struct conflict *conflicts_find(const struct conflicts *conflicts, const char *id);
void conflicts_free(struct conflicts *conflicts);
