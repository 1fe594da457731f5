/*
 * The real model of a mount against a fake sandbox, link, disk, kernel and clock. One seed decides
 * everything, and each step draws from dice of its own, so that steps can be left out.
 */
#pragma once

#include "core/files/report.h"
#include "fs/model/pending.h"
#include "fs/model/plan.h"
#include "fs/model/remote.h"

enum {
    PATH_SIZE = 48,
    LINES = 4,       /* that a file's text has, before what is appended */
    TEXT_LIMIT = 24, /* lines in all */
    TOKEN_LIMIT = 8192,
    PROGRAMS = 3,
    HANDLES = 2,
    BATCH_LIMIT = 6,
};

/* Every line that anybody writes is a number that occurs nowhere else, a token. */
struct text {
    uint32_t count;
    uint32_t lines[TEXT_LIMIT];
};

struct path {
    char text[PATH_SIZE];
};

struct sim {
    uint64_t dice;
    int64_t now;
    bool verbose;
    bool has_guest;
    bool has_ranges; /* some writes are ranged, as if the files were large */
    char *failure;
    struct sandbox *sandbox;
    struct link *link;
    struct laptop *laptop;
    struct user *user;
    struct oracle *oracle;
};

/* ---- sim.c */

uint64_t sim_roll(struct sim *sim, uint64_t sides);
void sim_say(const struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);
void sim_fail(struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);
struct path sim_path(const char *text);
struct path sim_any_file(struct sim *sim);
struct path sim_any_directory(struct sim *sim);
/* What went wrong, to free, or NULL. `skipped` is NULL, or says which steps to leave out. */
char *sim_run(uint64_t seed, size_t steps, const bool *skipped, bool verbose);

/* ---- text.c: merging by whole lines, in place of fs/content/merge.h */

struct text text_from(const struct buf *bytes);
void text_append_to(struct buf *bytes, const struct text *text);
bool text_has(const struct text *text, uint32_t token);
/* The body of a ranged save has 0 for each line that stays. */
void text_overlay(struct text *text, const struct text *ranged);
bool text_merge(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                struct buf *merged);
bool text_reverts(const struct buf *before, const struct buf *after, const struct buf *later);

/* ---- oracle.c: what has become of each token */

enum fate {
    FATE_LOCAL = 1,
    FATE_PROMISED = 2,  /* its write has succeeded */
    FATE_DISCARDED = 4, /* by somebody who could know of it */
    FATE_CONFLICT = 8,
    FATE_PRESENT = 16,
    FATE_ORPHANED = 32, /* only the laptop's kept saves have it, which a power cut may lose */
};

struct oracle *oracle_new(void);
void oracle_free(struct oracle *oracle);
uint32_t oracle_token(struct sim *sim, enum fate fate);
struct text oracle_text(struct sim *sim, enum fate fate);
void oracle_mark(struct sim *sim, const struct text *text, enum fate fate);
/* The same for those of its tokens that were written here. */
void oracle_mark_local(struct sim *sim, const struct text *text, enum fate fate);
/* A file with this time has this text. */
void oracle_note_version(struct sim *sim, int64_t mtime, const struct text *text);
/* A file with the time `to` has all that it had with the time `from`. */
void oracle_carry_version(struct sim *sim, int64_t from, int64_t to);
/* Discards the tokens of the version with that time, or its local ones. */
void oracle_discard_version(struct sim *sim, int64_t mtime, bool only_local);
/* Discards the lines of `text` that a ranged save writes over. */
void oracle_discard_under(struct sim *sim, const struct text *text, const struct text *ranged);
void oracle_discard_orphans(struct sim *sim);
void oracle_reckon(struct sim *sim);

/* ---- sandbox.c and apply.c */

struct inode {
    enum file_type type;
    uint32_t mode;
    uint32_t links;
    uint64_t number;
    int64_t mtime;
    int64_t ctime;
    struct text text;
    bool is_open; /* by a process there */
};

struct entry {
    struct path path;
    struct inode *inode;
    bool is_watched;
};

/* A name that inotify has reported, and that the guest has yet to look at. */
struct notice {
    struct path path;
    struct path moved_from;
    bool written;
    bool lost_watch;
};

struct sandbox {
    struct entry entries[128]; /* the root is the first */
    size_t count;
    struct notice notices[256];
    size_t notice_count;
    uint64_t last_number;
    uint64_t freed_number; /* which is used again */
    bool is_full;
    struct map *receipts;
    struct map *floors;
    struct map *kept;
    struct text stale; /* what an agent read a while ago, */
    struct path stale_path;
};

struct sandbox *sandbox_new(void);
void sandbox_free(struct sandbox *sandbox);
struct entry *sandbox_find(struct sandbox *sandbox, const char *path);
struct file_entry sandbox_describe(const struct sim *sim, const char *path);
/* These return 0 or a positive errno. */
int sandbox_check_parent(struct sandbox *sandbox, const char *path);
/* With NULL for `inode`, makes one of that type. The name must be free. */
struct inode *sandbox_add(struct sim *sim, const char *path, enum file_type type,
                          struct inode *inode);
void sandbox_remove(struct sim *sim, const char *path);
int sandbox_check_rename(struct sandbox *sandbox, const char *from, const char *to);
void sandbox_rename(struct sim *sim, const char *from, const char *to);
bool sandbox_is_empty(const struct sandbox *sandbox, const char *path);
/* The inode has been changed. */
void sandbox_touch(struct sim *sim, struct inode *inode, bool written);
/* One thing that an agent does. */
void sandbox_step(struct sim *sim);

struct file_result apply_operation(struct sim *sim, uint64_t journal, uint64_t floor,
                                   const struct file_operation *operation, const struct text *body);
const struct text *apply_kept(const struct sim *sim, uint64_t journal, uint64_t number);
/* Marks all that it keeps as a conflict of a change from this number on. */
void apply_mark_kept(struct sim *sim, uint64_t journal, uint64_t number, enum fate fate);

/* ---- link.c: what fs/driver does, with every message a step of its own */

struct link *link_new(void);
void link_free(struct link *link);
void link_list(struct sim *sim, struct node *directory);
void link_list_again(struct sim *sim, struct node *directory);
void link_read(struct sim *sim, struct node *node, bool awaited);
void link_cancel(struct sim *sim);
/* Moves one message on. Returns whether there was any. */
bool link_step(struct sim *sim);
void link_cut(struct sim *sim, bool loses_session);
/* The mount has died, and only a batch that the sandbox has may go on. */
void link_abandon(struct sim *sim);

/* ---- laptop.c: the model's host */

struct content {
    bool is_cached;
    struct text cached; /* the sandbox's version */
    int64_t mistaken;   /* the mtime, in seconds, for which the endpoints gave the bytes of another
                           file */
    bool is_leased;     /* the kernel has these attributes */
    struct file_entry leased;
};

enum crash { CRASH_NONE, CRASH_KILL, CRASH_POWER };

struct laptop *laptop_new(struct sim *sim);
void laptop_free(struct laptop *laptop);
struct model *laptop_model(const struct sim *sim);
struct content *laptop_content(struct node *node);
/* False if the file is not on this computer. */
bool laptop_read(struct node *node, struct text *text);
/* NULL if there is no such body. 0 makes a new one, unless the disk is full. */
struct text *laptop_body(struct sim *sim, uint64_t *body);
void laptop_remove_body(struct sim *sim, uint64_t body);
bool laptop_is_intact(struct sim *sim, const struct record *record);
/* For a ranged save whose source is gone. False unless its base is cached. */
bool laptop_make_whole(struct sim *sim, struct change *change);
void laptop_keep_save(struct sim *sim, const struct change *change);
void laptop_set_full(struct sim *sim, bool is_full);
void laptop_sync(struct sim *sim);
void laptop_restart(struct sim *sim, enum crash crash);
/* The kernel is told of this name, and may keep that. */
void laptop_lease(struct sim *sim, const struct dentry *name);
/* The kernel has made a change itself, and forgets what that touches. */
void laptop_forget_leases(struct sim *sim);
void laptop_check(struct sim *sim);

/* ---- user.c */

struct user *user_new(void);
void user_step(struct sim *sim);
/* Closes every file, or with `lost` has them cut off by a crash. */
void user_close_all(struct sim *sim, bool lost);
bool user_is_running(const struct sim *sim, uint64_t program);
