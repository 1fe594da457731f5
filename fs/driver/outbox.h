/* The model's pending changes on disk, and what the tasks that send them share. */
#pragma once

#include "fs/content/patch.h"
#include "fs/driver/volume.h"
#include "fs/model/plan.h"

/* What makes sending a change cheaper, and its body part of the cache. */
struct upload_aid {
    int source; /* -1, or open on what the sandbox should have at `source_path` */
    uint64_t source_size;
    char *source_path;
    uint64_t *hashes;   /* of the body's blocks, while it is being sent */
    struct patch patch; /* of a layer, once it has been needed */
    bool met_other;     /* a ranged save was made on a file with another stamp than its base */
};

/* Lock files that were made in a row, without a gap for others. */
struct lock_run {
    uint32_t length;
    struct node *last; /* held */
    int64_t last_ms;
    bool nested; /* the last was made while the one before was held */
};

struct outbox {
    struct condition work;
    struct condition urgent_work;
    struct condition collectable;
    struct condition unsynced;
    struct condition sync_asked;
    struct task *calls[LANE_COUNT]; /* that are sending a batch */
    size_t sources;
    uint64_t hurries;    /* rises to end any pause between attempts */
    bool hurried;        /* since the main lane last chose a batch */
    bool stuck;          /* the journal cannot be written, so nothing can be sent */
    int64_t advanced_ms; /* when a batch last went through */
    uint64_t synced;     /* this run's changes up to this number are safe from a power cut */
    uint64_t sync_wanted;
    struct lock_run locks;
    struct error problem; /* why a change is parked */
};

NEVER_NULL struct upload_aid *outbox_aid(struct change *change);
void outbox_free_aid(struct volume *volume, struct change *change);
/* Takes over `fd`, which is -1 or open on the content that the sandbox has for `source`. */
void outbox_offer_source(struct change *change, int fd, uint64_t size, const struct node *source);

/* The members of struct model_host. */
int outbox_write(struct model *model, struct change *change, struct change *earlier, bool gone);
void outbox_remove(struct model *model, struct change *change);
void outbox_note_work(struct model *model, const struct change *withdrawn);
int outbox_write_body(struct model *model, const struct buf *bytes, uint64_t *body, uint64_t *hash);
int outbox_revive_body(struct model *model, const struct file_expectation *saved, uint64_t *body,
                       uint64_t *hash);
bool outbox_read_body(struct model *model, uint64_t body, struct buf *bytes);
void outbox_remove_body(struct model *model, uint64_t body);
/* Stores at most `count` of the histories that have changed. */
void outbox_store_histories(struct volume *volume, bool all, size_t count);

/* Takes over `fd`, and hashes the new body or, if `result` is a failure, removes it. */
int outbox_finish_body(struct model *model, int fd, int result, uint64_t size, uint64_t *body,
                       uint64_t *hash);
/* The hash that a record has of a body. It blocks. */
int outbox_hash_body(int fd, uint64_t size, uint64_t *hash);
/* EBADMSG unless the record's body is what was saved. `*hashes` is to free. It blocks. */
int outbox_check_body(const struct volume *volume, const struct record *record, uint64_t **hashes);

/* Ends any pause between attempts. */
void outbox_hurry(struct volume *volume);
/* Tries the parked changes again. */
void outbox_retry(struct volume *volume, bool may_wake);
const char *outbox_problem(const struct volume *volume);
/* Whether a program here may be relying on a lock file. */
bool outbox_holds_lock(const struct volume *volume);
