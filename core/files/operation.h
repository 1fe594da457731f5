/*
 * Changes to a sandbox's files, and the records that they leave there. The guest and the shell
 * script that stands in for it follow these rules alike, so either can finish the other's batch.
 *
 * The store. Records live in the first of $HOME/.local/state/easel, /var/tmp/easel-UID and
 * /tmp/easel-UID that is not under the root and that the user owns or can make (mode 0700):
 *
 *   receipts-1/JOURNAL          a line "NUMBER ERRNO KEPT" for each operation tried, appended
 *                               at once. KEPT is the digit of an enum file_kept
 *   receipts-1/JOURNAL.lock     while a batch runs, a symlink to its pid. Others wait for it,
 *                               or remove it if that process is gone
 *   kept-1/JOURNAL-NUMBER       the content that this operation displaced
 *   kept-1/JOURNAL-NUMBER.info  written just before it: the KEPT digit, a space and the path,
 *                               with no newline added. Its mtime is the time of keeping
 *
 * JOURNAL is 16 lower-case hex digits; the rest is decimal. Kept versions go after 7 days, and
 * oldest first while they pass 1 GiB.
 *
 * A batch runs in order and stops after the first refusal. An operation whose number has a receipt
 * is answered from it and not run; so is, as done, one numbered below the newest receipt. Receipts
 * below a batch's first number may be dropped. A crash can fall between an effect and its receipt,
 * so each operation also succeeds, changing nothing, where "Again" below holds, and then reports
 * the KEPT digit of its .info file if its content was kept.
 *
 * No symlink in a path's last component is followed.
 */
#pragma once

#include <stddef.h>

#include "core/files/entry.h"

enum {
    FILE_KEPT_DAYS = 7,
    FILE_KEPT_BYTES = 1 << 30,
    FILE_DIGEST_SIZE_MAX = 4 << 20, /* a larger file is compared by size and mtime */
};

enum file_expect {
    EXPECT_ANYTHING,
    EXPECT_ABSENT,  /* no regular file matches */
    EXPECT_TIMES,   /* `size` and `mtime`; the seconds alone if its nanoseconds are 0 */
    EXPECT_CONTENT, /* `size` and either digest */
    EXPECT_SYMLINK, /* a symlink; `size` and the digests are of its target */
};

/* The version that the mount last read or wrote at the path that an operation displaces. */
struct file_expectation {
    enum file_expect kind;
    bool ours; /* the mount wrote it */
    uint64_t size;
    int64_t mtime;
    uint64_t hash;  /* XXH3_64bits */
    uint32_t cksum; /* as POSIX cksum prints it */
    uint32_t mode;
    bool has_mode;
    uint64_t stamp; /* 0 where unknown */
};

/*
 * An expectation never refuses an operation. It decides what becomes of a regular file that is
 * displaced, which is kept before the operation takes effect; failing to keep it is a refusal.
 * Keeping never leaves the name missing during a replacement.
 */
enum file_kept {
    KEPT_NOTHING,  /* no regular file was there, or it matches and is `ours`, or it has the very */
                   /* content that replaces it */
    KEPT_VERSION,  /* it matches */
    KEPT_CONFLICT, /* it does not match */
};

/* Kinds marked + make missing parent directories (0755). Those marked ! displace `path`. */
enum file_operation_kind {
    /*
     * +! Replaces `path` in one rename by a new file with the body, `mode` and `mtime`, and with
     * the owner and group of the file it replaces where that is allowed. EISDIR on a directory.
     * Again: the content is the body (`mode` and `mtime` are still applied).
     */
    FILE_PUT,
    /*
     * + Makes an empty file with `mode`, or is refused with EEXIST: the lock barrier. It has no
     * "Again".
     */
    FILE_CREATE,
    /* + Again: a directory is there. Its mode is then left alone. */
    FILE_MKDIR,
    /*
     * +! Makes a link whose target is `other`, replacing anything but a directory.
     * Again: that link is there.
     */
    FILE_SYMLINK_TO,
    /*
     * +! Makes `path` a hard link of `other`, replacing anything but a directory.
     * Again: they are one file.
     */
    FILE_LINK,
    /* +! rename(2) of `other` to `path`. Again: `other` is missing and `path` is not. */
    FILE_RENAME,
    /* ! Removes anything but a directory (EISDIR). Again: nothing is there. */
    FILE_UNLINK,
    /* Removes an empty directory, never more (ENOTEMPTY, ENOTDIR). Again: nothing is there. */
    FILE_RMDIR,
    /* Sets `mode`. Does nothing to a symlink. */
    FILE_CHMOD,
    /* Sets `mtime`, of a symlink too. */
    FILE_TOUCH,
    /*
     * Changes nothing, but keeps a copy of `path` as KEPT_CONFLICT if it is a regular file that
     * does not match; the .info file then names `other`. It follows an editor's renaming of the
     * old version, away from `other`, to make room for the new one.
     */
    FILE_COMPARE,
    /* + Adds the body to the end of the regular file at `path`, made with `mode` if missing. */
    FILE_APPEND,
    /* Stands in for the change with the same number, which is then never run unless it has been. */
    FILE_WITHDRAW,
};

/* What the program that saved did to the file. */
enum file_manner {
    FILE_REPLACES, /* made a new one */
    FILE_REWRITES, /* cut it to nothing and wrote it again */
    FILE_PATCHES,  /* changed a part */
};

/*
 * A stretch of a new body: `size` bytes from `offset` of the delta's source or else of the body.
 */
struct file_piece {
    bool from_source;
    uint64_t offset;
    uint64_t size;
};

/*
 * A cheaper way to a body, from a file that is believed to be in the sandbox when the operation
 * runs. It is only a hint: whoever uses it checks the outcome against a hash of the body and, if
 * that fails, sends the body whole without troubling the caller.
 */
struct file_delta {
    const char *source; /* NULL: there is no delta */
    const struct file_piece *pieces;
    size_t count;
};

struct file_operation {
    uint64_t number; /* from 1, rising within a journal, with gaps; the same at every attempt */
    enum file_operation_kind kind;
    enum file_manner manner; /* of a FILE_PUT */
    const char *path;
    const char *other;
    /*
     * NULL, or where the old version is in a save by renaming. A renamed file takes its owner and
     * group, where that is allowed, and so does a put that replaces nothing.
     */
    const char *predecessor;
    uint32_t mode; /* exact: no umask applies */
    int64_t mtime;
    struct file_expectation expected;
    /* FILE_PUT, on the laptop: a file that stays as it is during the call. NULL if `size` is 0. */
    const char *body;
    uint64_t size;
    struct file_delta delta;
};

struct file_result {
    int refusal; /* 0 or a positive errno */
    enum file_kept kept;
    /*
     * For a rename, link, chmod or touch: the stamp that the file had just before, or that of
     * `entry` if another writer has got in between. Else 0.
     */
    uint64_t stamp_before;
    /*
     * `path` just after this operation, without `target`. The stamp is 0 if nothing is there or
     * it is not known, as when the answer comes from a receipt.
     */
    struct file_entry entry;
};
