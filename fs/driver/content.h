/*
 * Where the bytes of a regular file are on this computer. What the mount shows is a base, which is
 * the sandbox's version or a pending save, under the layers of what has been written since
 * (layers.h); or else the body of a revision that is whole.
 */
#pragma once

#include "fs/content/blob.h"
#include "fs/driver/volume.h"

struct content {
    struct blob *blob; /* of the sandbox's version */
    struct ranges *ranges;
    struct locks *locks;   /* while it is locked, or a lock is asked for */
    struct writer *writer; /* while the file has a revision */
    uint64_t body;         /* the pending one that was last read, */
    int body_fd;           /* while the file has handles */
    int revision_fd;
    struct patch patch;  /* of a ranged revision */
    uint64_t spare_body; /* a copy of the base that is ready to become a revision */
    bool is_copying;     /* to make that */

    bool pages_valid;  /* what the kernel has cached is this content */
    int64_t opened_ms; /* since when it has had handles, */
    uint64_t opened;   /* and since which order */
    struct grace *grace;
    int64_t changed_ms;   /* when the sandbox last changed it under a handle */
    uint64_t size_told;   /* to the kernel, last before that */
    uint64_t size_retold; /* the order since which the kernel has the present size, or 0 */
    uint32_t reads_waiting;
    int64_t shrunk_ms; /* when such a change last shortened a large file, or 0 */

    bool is_fetching;
    uint32_t range_jobs; /* also those for content that has been dropped since */
    int failure;         /* of the last fetch, at the order `failed` */
    uint64_t failed;
    uint64_t fetched; /* the order at which the content came */
    int64_t asked_ms;
    int64_t overtaken_ms; /* when a change last made its ranges worthless */
    bool is_racy;         /* it was so new that a later change may have the same stamp */
    bool is_suspect;      /* and it has been listed since, so it is to be fetched again */

    uint64_t pinned;      /* the pinner's last round that had it */
    bool is_fully_cached; /* and found all of its blob on the disk */

    uint64_t given_up; /* the order at which a save of it last went to the conflicts instead */
    uint64_t kept_as;  /* tells the path and version under which it is among the kept saves */
};

/* The blocks of a large file that are on their way, and how it is being read. */
struct ranges {
    uint32_t references;
    uint32_t jobs;
    bool needed_whole;
    size_t window;
    size_t run_start; /* the blocks that the reader is going through, */
    size_t run_end;   /* as far as they have been asked for */
    bool coming[];
};

NEVER_NULL struct content *content_of(struct node *node);
void content_free(struct node *node);
/* NULL is allowed. */
void content_release_ranges(struct ranges *ranges);

/* Whether the base is on this computer whatever the cache has. */
bool content_is_local(const struct node *node);
/* Whether it is so new that a later change may have the same stamp. Never with the guest. */
bool content_is_racy(const struct node *node);
/* The blob of the sandbox's version, from this mount or an earlier one; or NULL. */
struct blob *content_blob(struct node *node);
/* Makes an empty one its blob. */
NEVER_NULL struct blob *content_new_blob(struct node *node);
/* The same, but with the doubted blocks of an earlier version if the cache has one. */
NEVER_NULL struct blob *content_inherit_blob(struct node *node);
bool content_has_base(struct node *node, struct span span);
bool content_has(struct node *node, uint64_t offset, uint64_t size);
/* For bytes that it has. */
int content_read(struct node *node, uint64_t offset, size_t size, uint8_t *bytes);
/* A new descriptor of a base that is whole, or a negative errno. */
int content_open_base(struct node *node);
/* A borrowed descriptor of one of its pending bodies, or a negative errno. */
int content_body_fd(struct node *node, uint64_t body);
/* This write, which builds on what the file shows, is entering the journal. */
void content_note_layer(struct node *node, const struct change *write);
/* The file has no handles any more. */
void content_close(struct node *node);
/* Takes the node's present content, unless it has it. */
void content_offer(struct node *node, const void *bytes);

/* The members of struct model_host. */
bool content_read_all(struct node *node, struct buf *bytes);
void content_secure(struct node *node);
void content_outdate(struct node *node, bool seen);
void content_confirm(struct node *node, uint64_t order);
void content_note_delivered(struct node *node, const struct change *change);
/* Reads what the file holds without its revision. */
bool content_read_published(struct node *node, struct buf *bytes);
