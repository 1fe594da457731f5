/*
 * One way of reaching a sandbox's files. Each member does what its namesake in files.h says, for
 * paths that have passed the path rules and counts within the limits.
 *
 * files.c tries the guest first and calls `connect` before anything else. When a call to the
 * guest's backend fails with -ENOTSUP (the guest is off or cannot run), it turns to the endpoints
 * for good.
 */
#pragma once

#include "client/files/files.h"

struct files_lock_answer {
    struct files_lock *lock;
    struct file_entry entry;
    int refusal;
};

struct files_backend {
    /* `observer` has every callback and outlives the backend. The guest's may get NULL. */
    void *(*open)(struct sandbox *sandbox, const struct files_observer *observer);
    void (*close)(struct task *task, void *self);
    /* Called before every other call, so it costs no round trip once contact is made. */
    int (*connect)(struct task *task, void *self, const struct access *access,
                   struct files_traits *traits, struct error *error);
    void (*note_use)(void *self);
    int (*list)(struct task *task, void *self, const struct access *access,
                const struct files_list_request *request, struct error *error);
    int (*fetch)(struct task *task, void *self, const struct access *access,
                 const char *const *paths, size_t count,
                 void (*fetched)(void *context, const struct files_content *content), void *context,
                 struct error *error);
    int (*read)(struct task *task, void *self, const struct access *access,
                struct files_range *range, struct error *error);
    int (*apply)(struct task *task, void *self, const struct access *access,
                 struct files_batch *batch, struct error *error);
    int (*lock)(struct task *task, void *self, const struct access *access, const char *path,
                struct files_lock_answer *answer, struct error *error);
    int (*kept_list)(struct task *task, void *self, const struct access *access,
                     void (*found)(void *context, const struct files_kept *kept), void *context,
                     struct error *error);
    int (*kept_read)(struct task *task, void *self, const struct access *access,
                     struct files_kept_id id, int fd, struct error *error);
    int (*kept_drop)(struct task *task, void *self, const struct access *access,
                     struct files_kept_id id, struct error *error);
};

extern const struct files_backend files_endpoints_backend;
extern const struct files_backend files_guest_backend;
