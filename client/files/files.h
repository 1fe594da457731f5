/*
 * A sandbox's files, whichever way they are reached: through the guest where it runs, else through
 * the service's endpoints. Nothing here caches.
 *
 * Paths are relative to the root, which is "" and is made if missing. Any number of calls may run
 * at once, batches of one journal too. Callbacks run on the loop, must not wait, and
 * borrow their arguments. What they get has been checked: names and paths obey the path rules and
 * the limits here, and a symlink has a target.
 *
 * A call returns 0 when the sandbox answered; what it said about each file is in the results. It
 * fails within the provider's `timeout` of making no progress, at once while the sandbox is known
 * to be unreachable, and with these codes where they apply:
 *
 *   FILES_ASLEEP    the sandbox is suspended and `access` does not wake
 *   FILES_GONE      the sandbox was deleted or has failed
 *   FILES_REPLACED  see files_apply
 *   FILES_NO_BUDGET a prefetch found no spare request budget
 */
#pragma once

#include "client/net/body.h"
#include "client/sandbox/sandbox.h"
#include "core/files/operation.h"
#include "core/files/report.h"

enum {
    FILES_ASLEEP = SANDBOX_IS_ASLEEP,
    FILES_GONE = SANDBOX_IS_GONE,
    FILES_REPLACED = -EMEDIUMTYPE,
    FILES_NO_BUDGET = SANDBOX_NO_BUDGET,
};

enum {
    FILES_DIRECTORY_MAX =
        500000,                 /* entries in one directory; more is EOVERFLOW for that directory */
    FILES_PATHS_MAX = 8192,     /* paths in one call */
    FILES_SMALL_MAX = 1 << 20,  /* a file below this size is small */
    FILES_RANGE_MAX = 16 << 20, /* bytes in one files_read */
    FILES_BLOCK_SIZE = 64 << 10,
    FILES_HASHES_MAX = 1024, /* blocks in one that asks for hashes */
    FILES_BATCH_MAX = 4096,  /* operations in one files_apply */
    FILES_KEPT_MAX = 200000, /* kept versions listed, newest first */
};

struct files;

/* ---- Contact */

enum files_state {
    FILES_STATE_UNKNOWN, /* not contacted yet */
    FILES_STATE_POLLED,  /* endpoints alone: nothing is pushed and no other state follows */
    FILES_STATE_LIVE,    /* changes are being pushed; a reconnect that loses none does not count */
    FILES_STATE_ASLEEP,  /* known to be suspended */
    FILES_STATE_OFFLINE,
    FILES_STATE_GONE,
};

/*
 * Changes arrive in the order in which the guest looked at them, and the last one for a path is
 * true. The mount's own operations may be echoed. A directory is watched from the listing that says
 * so until it, or one above it, is moved or removed, or until a gap.
 */
struct files_observer {
    void (*changed)(void *context, const struct files_change *changes, size_t count);
    /*
     * Changes may have been missed (a lost session, a queue overflow, a storm not worth sending).
     * No directory counts as watched any more, even by a listing that is under way.
     */
    void (*gap)(void *context);
    void (*state)(void *context, enum files_state state);
    void *context;
};

struct files_traits {
    bool guest;        /* ranges, bundles and deltas are cheap */
    bool writable;     /* false where the sandbox has neither a guest nor a shell */
    uint64_t size_max; /* of a file's content, in either direction */
    uint64_t machine;  /* changes when the sandbox comes back empty; 0 if it never does */
};

/* Contacts nothing. With `use_guest` false only the endpoints are used. `observer` may be NULL. */
struct files *files_open(struct sandbox *sandbox, bool use_guest,
                         const struct files_observer *observer);

/* No call may be running. Accepts NULL. */
void files_close(struct task *task, struct files *files);

/*
 * Makes contact, waking the sandbox if `access` does. Every other call does so too, as needed. From
 * the first contact on, the observer hears of each state, without anything being woken for it.
 */
int files_connect(struct task *task, struct files *files, const struct access *access,
                  struct files_traits *traits, struct error *error);

/*
 * Says that the user read something from a cache, which keeps the sandbox awake like any read. It
 * neither waits nor wakes. Call it at most once a second.
 */
void files_note_use(struct files *files);

/* ---- Metadata */

struct files_directory {
    const char *path;
    uint64_t digest; /* from an earlier listing, or 0 */
};

struct files_list_request {
    const struct files_directory *directories;
    size_t count;
    size_t required; /* the first so many are always answered */
    /*
     * After those, the guest lists the other directories given and the subdirectories of all that
     * it has listed, breadth first, until it has sent this many more entries. It skips a directory
     * that alone has more than is left, and does not by itself enter `node_modules` or
     * loose objects in `.git`. The endpoints ignore all but the required.
     */
    size_t extra_entries;
    /* Called as listings arrive, for a directory before any below it. */
    void (*listed)(void *context, const struct files_listing *listing);
    void *context;
};

/*
 * One exchange with the guest. With digests and no extra entries, it is the revalidation of a
 * cache.
 */
int files_list(struct task *task, struct files *files, const struct access *access,
               const struct files_list_request *request, struct error *error);

/* ---- Content */

struct files_content {
    size_t index; /* into the paths asked for */
    /* 0 or a positive errno: EFBIG if it is not small, EINVAL if it is no regular file. */
    int refusal;
    /*
     * The guest takes this from the open file, and reads again (a few times) if the stamp differs
     * afterwards; entry.size is `size`, except with EFBIG. From the endpoints it is FILE_ABSENT.
     */
    struct file_entry entry;
    const void *data;
    size_t size;
};

/*
 * Fetches small files whole, in compressed bundles where it can, and calls `fetched` for each as it
 * arrives. A prefetch yields to other traffic, and may leave files out.
 */
int files_fetch(struct task *task, struct files *files, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error);

struct files_range {
    const char *path;
    uint64_t offset;
    uint64_t size;
    int fd;                        /* receives the bytes, at the same offset */
    struct body_progress progress; /* may be left zeroed */
    /*
     * NULL, or room for a hash of each block (core/files/messages.h), which is asked for in place
     * of the bytes. Those that do not come are left as they are.
     */
    uint64_t *hashes;
    /* Results. */
    int refusal;
    uint64_t received; /* short only at the end of the file */
    bool is_torn;      /* the guest saw the file change while it was being read */
    struct file_entry
        entry; /* of the open file, no newer than the bytes; FILE_ABSENT from the endpoints */
};

/*
 * Reads part of a regular file. From 1 MiB the bytes travel over the files endpoints where the
 * provider has them. Without the guest `offset` must be 0, and the whole file arrives whatever
 * `size` is, or is refused with EFBIG.
 */
int files_read(struct task *task, struct files *files, const struct access *access,
               struct files_range *range, struct error *error);

/* ---- Changes */

struct files_batch {
    uint64_t journal; /* random, and the same for all of a journal's life */
    uint64_t machine; /* the traits.machine that the operations were made for, or 0 for any */
    /*
     * Every number below it is settled. With 0 it is the first operation's number: then the numbers
     * must rise from batch to batch, and there may be no append, withdrawal or manner.
     */
    uint64_t floor;
    const struct file_operation *operations;
    size_t count;
    struct body_progress progress; /* over all its bodies; may be left zeroed */
    /*
     * Results: one for each of the first `tried` operations, of which only the last can be a
     * refusal. That is at least one; the rest were not run, and the caller sends them again.
     */
    struct file_result *results;
    size_t tried;
};

static inline uint64_t files_batch_floor(const struct files_batch *batch)
{
    return batch->floor != 0 || batch->count == 0 ? batch->floor : batch->operations[0].number;
}

/*
 * Applies operations as core/files/operation.h lays down, with small bodies in one exchange. A body
 * that cannot be stored there (ENOSPC, EFBIG) is a refusal of its operation. On failure any prefix
 * may have been applied, and the caller repeats the operations under the same numbers.
 * FILES_REPLACED: this is another machine, and nothing was applied. Cancelling the task ends an
 * upload at once; FILE_WITHDRAW then settles whether that operation ran.
 *
 * When it returns, every change made so far in a watched directory has reached the observer, or
 * else a gap has. A batch may be empty, for the sake of that alone, or to raise the floor.
 */
int files_apply(struct task *task, struct files *files, const struct access *access,
                struct files_batch *batch, struct error *error);

/* ---- Locks */

struct files_lock;

/*
 * Takes one exclusive fcntl lock on the whole of a regular file, and one exclusive flock. It never
 * waits: `*lock` is NULL and `*refusal` EAGAIN while a process in the sandbox holds any lock on it.
 * Without the guest the refusal is ENOTSUP. When it returns with the lock, every change made so far
 * has reached the observer, as after files_apply, and `*entry` is the file as it is.
 */
int files_lock(struct task *task, struct files *files, const struct access *access,
               const char *path, struct files_lock **lock, struct file_entry *entry, int *refusal,
               struct error *error);
/* False once the guest has let go, as it does after some seconds without a connection. */
bool files_lock_is_held(const struct files_lock *lock);
/* Frees it without waiting. Accepts NULL. A dead client's locks end with its session. */
void files_unlock(struct files_lock *lock);

/* ---- Kept versions */

struct files_kept_id {
    uint64_t journal;
    uint64_t number;
};

struct files_kept {
    struct files_kept_id id;
    const char *path;
    int64_t time;
};

int files_kept_list(struct task *task, struct files *files, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error);

/*
 * Writes a kept version to `fd` from offset 0. -ENOENT: it is no longer kept. -EFBIG: it is larger
 * than FILE_KEPT_BYTES or traits.size_max.
 */
int files_kept_read(struct task *task, struct files *files, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error);

/* Succeeds too if it is no longer kept. */
int files_kept_drop(struct task *task, struct files *files, const struct access *access,
                    struct files_kept_id id, struct error *error);
