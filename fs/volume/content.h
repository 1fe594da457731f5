/* Where the bytes of a regular file are on this computer, and getting them here. */
#pragma once

#include "fs/volume/volume.h"

enum content_place {
    CONTENT_NOWHERE,
    CONTENT_CACHED,  /* whole, in the cache under `key` */
    CONTENT_PARTIAL, /* in ranges, in the cache under `key` */
    CONTENT_SAVED,   /* whole, as the journal's body `key` */
};

struct file {
    enum content_place place;
    uint64_t key;
    int fd; /* -1, or open on the content while the file has handles */
    struct partial *partial;
    struct revision *revision; /* if there is one, it is what the user sees */
    struct change *last_save;  /* while it is in the journal and nothing has followed it */
    uint64_t spare_body;       /* a copy of the content that is ready to become a revision */
    char *lost_path;           /* where the sandbox took it from while it was open for writing */
    char *backup_path;         /* where an editor moved the old version to make way for this */
    uint32_t opens;
    uint32_t writers;
    uint64_t generation; /* rises whenever the content is another */
    bool pages_valid;    /* what the kernel has cached is this content */

    uint32_t serving;    /* jobs whose bytes have come and are yet to be read */
    uint32_t range_jobs; /* also those for content that has been dropped since */
    bool shrank;         /* in the sandbox, while open here, and no read has met its new end yet */

    bool told_stale; /* the kernel has dropped its attributes and has not been given any since */
    bool fetching;
    bool copying; /* to make `spare_body` */
    int failure;  /* of the last fetch, at clock `failed` */
    uint64_t failed;
    uint64_t fetched;  /* the clock when the content came */
    uint64_t saved;    /* the clock when it was last published */
    uint64_t given_up; /* and when a save of it last went to the conflicts instead */
    int64_t asked_ms;
    int64_t overtaken_ms; /* when a change last made its ranges worthless */
    bool racy;            /* it was so new that a later change may have the same stamp */
    bool suspect;         /* and it has been listed since, so it is to be fetched again */

    struct file_expectation seen; /* EXPECT_ANYTHING: never read or written */
    bool seen_is_current;
};

NEVER_NULL struct file *content_file(struct node *node);
void content_free_file(struct node *node);

/* For opening it to read: a small file comes whole. */
int content_need_open(struct node *node, const struct demand *demand);
/* After these the bytes can be read from `node->file->fd`, unless there are none. */
int content_need_range(struct node *node, const struct demand *demand, uint64_t offset,
                       uint64_t size);
int content_need_whole(struct node *node, struct demand *demand);
/* Whether it is here whole, from this mount or an earlier one. */
bool content_is_whole(struct node *node);
/* A new descriptor of content that is whole, or a negative errno. */
int content_open(struct node *node);
/* Opens it for the handles that there are, so that they outlive its name. */
void content_secure(struct node *node);
void content_close(struct node *node);

/* The file has other content now. */
void content_drop(struct node *node);
/* The sandbox says that it is this long. */
void content_take_size(struct node *node, uint64_t size);
/* It has the same content, under this stamp, by a listing asked for at clock `asked`. */
void content_confirm(struct node *node, uint64_t stamp, uint64_t asked);
/* Takes the node's present content, unless it has it. */
void content_offer(struct node *node, const void *bytes);
/* Makes the cache's file `key` the content. */
void content_take_cached(struct node *node, uint64_t key);
/* The sandbox has the journal's body that is its content, which moves to the cache. */
void content_note_delivered(struct task *task, struct node *node);
/* Whether content of this age, taken now, could be changed without its stamp changing. */
bool content_is_racy(const struct node *node);
/* The key for content that is taken now. Only one that is the stamp is found by the next mount. */
uint64_t content_new_key(const struct node *node);
