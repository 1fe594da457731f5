/*
 * For each path, the last versions that the mount has read or written there, and which of them each
 * running program has. It is what tells a save from a lost update, and it outlives the mount.
 */
#pragma once

#include "core/base/pack.h"
#include "fs/model/model.h"

enum version_origin {
    VERSION_READ,   /* the sandbox's, which a program here has read or written over */
    VERSION_UNREAD, /* the sandbox's, which only the mount has looked at */
    VERSION_MERGED, /* the version before it, with the sandbox's changes */
    VERSION_SAVED,
    VERSION_APPENDED,
    VERSION_REMOVED, /* by the user */
};

struct version {
    enum version_origin origin;
    uint32_t serial;
    uint32_t parent; /* the serial of the version that it changed, or 0 */
    bool is_text;
    int64_t time; /* when it was written; 0 where a later one may undo it unremarked */
    struct file_expectation digest;
    uint64_t journal; /* the change that saved it, under whose name the sandbox keeps */
    uint64_t number;  /* what that displaced */
};

struct reader {
    uint64_t program;
    uint32_t serial;
};

struct history {
    struct list_link by_age;
    struct list_link unstored;
    char *path;
    struct version *versions; /* oldest first */
    struct reader *readers;
    uint32_t count;
    uint32_t reader_count;
    uint32_t last_serial;
    uint8_t storing; /* enum history_storing */
    int64_t used;
};

enum history_storing { STORED, STORE_SOON, STORE_NOW };

NEVER_NULL struct histories *histories_new(void);
void histories_free(struct histories *histories);

/* NULL if the path has none. */
struct history *history_find(const struct model *model, const char *path);
struct history *history_at(const struct dentry *name);
NEVER_NULL struct history *history_obtain(struct model *model, const char *path);
/* The one that was used before `history`, or with NULL the newest. */
struct history *history_older(const struct model *model, const struct history *history);
bool history_any_saved(const struct model *model);

/* Each of these accepts NULL, and gives it where there is no such version. */
struct version *history_latest(const struct history *history);
/* The mount's last read or write, unless the user has removed the file since. */
struct version *history_known(const struct history *history);
/* That one, or the one before it if it has been dropped. */
struct version *history_version(const struct history *history, uint32_t serial);
struct reader *history_reader(const struct history *history, uint64_t program);

bool version_is_theirs(const struct version *version);
bool version_matches(const struct file_expectation *a, const struct file_expectation *b);
/* Its bytes, if it is text and they can be had. `version` may be NULL. */
bool history_load(struct model *model, const struct history *history, const struct version *version,
                  struct buf *bytes);

/* Pointers to its other versions become invalid. */
NEVER_NULL struct version *history_add(struct model *model, struct history *history,
                                       struct version version);
void history_remove(struct model *model, struct history *history, const struct version *version);
void history_set_reader(struct model *model, struct history *history, uint64_t program,
                        uint32_t serial);
/* Drops the readers that have ended, and says whether any is left. Accepts NULL. */
bool history_has_readers(struct model *model, struct history *history);
void history_forget(struct model *model, const char *path);
/* Gives `to` the history of `from`, or none if that has none. */
void history_copy(struct model *model, const char *from, const char *to);
/* For all that is below a directory. */
void history_move_below(struct model *model, const char *from, const char *to);

/* Something in it has changed. */
void history_touch(struct model *model, struct history *history, enum history_storing storing);
/* Has the host store what a crash must not lose. */
void history_commit(struct model *model);
/*
 * For the host: the next history that is to be stored at least this urgently. Its path is appended
 * to `path`, and it to `packed`, which stays empty if it is to be deleted.
 */
bool history_take_unstored(struct model *model, enum history_storing storing, struct buf *path,
                           struct buf *packed);
bool history_any_unstored(const struct model *model);
void history_restore(struct model *model, const char *path, struct unpack in);
