/* One request from the kernel, and what its handlers share. */
#pragma once

#define FUSE_USE_VERSION 314

#include "fs/kernel/kernel.h"
#include "fs/model/locks.h"

#include <fuse_lowlevel.h>

struct kernel {
    uv_loop_t *loop;
    struct top *top;
    const struct volume_host *host;
    char *point;
    dev_t device;
    uid_t user;
    gid_t group;
    struct fuse_session *session;
    struct fuse_buf request;
    struct buf reply;
    uv_poll_t *poll; /* NULL unless it is mounted */
    struct condition ended;
    struct task_group *calls; /* those that wait */
    bool call_waits;          /* one began to since this was cleared */
    uint32_t vain_lingers;
    struct buf unheard; /* invalidations to be repeated: see stale.c */
    struct authors *authors;
    struct list handles;
    struct list lock_waiters; /* calls that wait for an fcntl lock */
    struct list replays;
    uint32_t trashed;
    bool replays_off;
    bool stopping; /* no request may wait any more */
};

struct lock_request {
    struct lock wanted;
    bool waits;
    bool is_asking; /* see locks_begin_asking */
    struct list_link link;
};

struct call {
    struct kernel *kernel;
    fuse_req_t request;
    /* Returns 0 once it has replied, or a negative errno, or DEMAND_WAIT to be run again. */
    int (*run)(struct call *call);
    struct node *node; /* NULL for the mount's top */
    const char *name;
    struct node *other_node;
    const char *other_name; /* or a symlink's target */
    uint32_t mode;
    uint32_t flags;
    uint64_t offset;
    size_t size;
    const void *data;
    struct stat wanted;
    struct fuse_file_info file;

    struct volume *volume; /* NULL with `node` */
    struct demand demand;
    struct replay *replay; /* if it comes from a replayer, and must change nothing */
    struct barrier *barrier;
    struct lock_request lock;
    uint64_t order;       /* of the last change that an fsync waits for */
    uint64_t sync_mark;   /* and its persist_sync */
    bool is_waiting_read; /* see resizing.h */
    bool again;
    bool interrupted;
};

/* An open file. */
struct handle {
    struct list_link link;
    bool writes;
    bool is_direct;       /* its reads go past the kernel's cache */
    struct author author; /* who opened it */
    uint64_t generation;  /* of the content that it has read */
};

/* NULL for the mount's top, and for the parts of trash.h. */
struct node *call_node(fuse_req_t request, fuse_ino_t id);
fuse_ino_t call_node_id(const struct kernel *kernel, const struct node *node);
/* Runs it now and, if it has to wait, again later from a copy. */
void call_start(fuse_req_t request, fuse_ino_t id, struct call *call);
/* NULL unless the call is on an open file, other than a replayer's. */
struct handle *call_handle(const struct call *call);
/* Who opened the call's file, or else who makes the call. */
struct author call_author(const struct call *call);
/* Replies that it succeeded. */
int call_done(struct call *call);
/* Answers a read of a file that has this content. */
int call_reply_from(struct call *call, const struct buf *content);

/* A process that closes any descriptor of a file loses its fcntl locks on it. */
void locks_note_flush(const struct call *call);
void locks_end_call(struct call *call);

/* The handlers of each file fill in their part. */
void attributes_register(struct fuse_lowlevel_ops *operations);
void directories_register(struct fuse_lowlevel_ops *operations);
void names_register(struct fuse_lowlevel_ops *operations);
void handles_register(struct fuse_lowlevel_ops *operations);
void locks_register(struct fuse_lowlevel_ops *operations);
