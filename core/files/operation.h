/*
 * Changes to a sandbox's files, and the records that they leave there. The guest and the shell
 * script that stands in for it follow these rules alike, so either can finish the other's batch.
 *
 * The store. Records live in the first of $HOME/.local/state/easel, /var/tmp/easel-UID and
 * /tmp/easel-UID that is not under the root and that the user owns or can make (mode 0700):
 *
 *   receipts-2/JOURNAL-PAGE     records for the numbers whose quotient by 256 is PAGE. Each is
 *                               appended as a newline and "NUMBER WORD A B C .", and the last whole
 *                               one for a number counts. Unused fields are 0:
 *                                 done KEPT                    the digit of an enum file_kept
 *                                 withdrawn
 *                                 renaming INODE DISPLACED     intents, written before the effect
 *                                 appending OFFSET SIZE CKSUM
 *                                 patching INODE
 *                                 undone                       takes an intent back
 *   receipts-2/JOURNAL.floor    the highest floor sent. Pages that lie wholly below it are removed
 *   receipts-2/JOURNAL.lock     while operations run, a symlink to the pid. Others wait for it,
 *                               or remove it if that process is gone
 *   receipts-1/JOURNAL          the first release's lines, "NUMBER ERRNO KEPT". Only read
 *   kept-1/JOURNAL-NUMBER       the content that this operation displaced
 *   kept-1/JOURNAL-NUMBER.info  written just before it: the KEPT digit, a space and the path,
 *                               with no newline added. Its mtime is the time of keeping
 *   was-full                    its mtime is when the disk was last found full
 *
 * JOURNAL is 16 lower-case hex digits; the rest is decimal.
 *
 * Receipts. A journal and a number name one change for ever. Numbers may come in any order, and in
 * several batches at once. A batch runs in order and stops after the first refusal, which leaves no
 * receipt, so that the same number can be tried again. An operation is answered as done and not run
 * if it has that receipt. So is one below the floor, or not above the newest line in receipts-1
 * while no line there refuses it; its KEPT then comes from the .info file.
 *
 * A crash can fall between an effect and its receipt, so each operation also succeeds, changing
 * nothing, where "Again" below holds, and then reports the KEPT digit of its .info file if its
 * content was kept. If it has to keep something else the second time, the first moves to another
 * journal's name.
 *
 * Kept versions go after 7 days, and oldest first while they pass 1 GiB. A KEPT_CONFLICT whose
 * number is not below its journal's floor stays for 90 days, whatever its size.
 *
 * A disk is full with less than 16 MiB and a twentieth free. Each KEPT_VERSION then gives way,
 * oldest first, as it does to a body that has no room, and for 10 minutes FILE_UNLINK keeps none.
 * No KEPT_CONFLICT gives way. A receipt, a lock or a KEPT_VERSION that there is no room for refuses
 * nothing, except that an append and a change in place need their records.
 *
 * No symlink in a path's last component is followed.
 */
#pragma once

#include <errno.h>
#include <stddef.h>

#include "core/files/entry.h"

enum {
    FILE_KEPT_DAYS = 7,
    FILE_KEPT_BYTES = 1 << 30,
    FILE_CONFLICT_DAYS = 90,
    FILE_RECEIPT_PAGE = 256,
    FILE_DISK_RESERVE = 16 << 20,
    FILE_FULL_MINUTES = 10,
    FILE_DIGEST_SIZE_MAX = 4 << 20, /* a larger file is compared by size and mtime */
};

enum file_expect {
    EXPECT_ANYTHING,
    EXPECT_ABSENT,  /* nothing matches */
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
    /*
     * When a put or a rename displaces a regular file (or nothing, and the predecessor is one),
     * each bit in which that differs from `mode`, and the new file does not, goes into the new
     * file.
     */
    uint32_t mode;
    bool has_mode;
    uint64_t stamp; /* for a change in place; 0 where unknown */
};

/*
 * An expectation refuses only a change in place. It decides what becomes of a regular file that is
 * displaced, which is kept before the operation takes effect; failing to keep it is a refusal.
 * Keeping never leaves the name missing during a replacement.
 *
 * A displaced symlink that does not match, and has another target than its successor, is kept as
 * KEPT_CONFLICT with its target as the content. Not so in a batch without a floor: the first
 * release's mount expects nothing where it knows of a symlink.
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
     *
     * The guest works in place instead if the manner is not FILE_REPLACES, it may write to the
     * regular file there, and a process has that open or the client has it locked. If the file
     * matches or has `expected.stamp`, a copy is always kept (KEPT_CONFLICT unless it matches), and
     * the blocks that differ are written. A replay completes that, unless another writer has
     * changed the file since. Otherwise FILE_REWRITES replaces it, and FILE_PATCHES is refused with
     * ESTALE.
     * An empty file that is open also stays, in any manner, for an empty body that expects nothing.
     *
     * A ranged put has only the parts that changed, and takes the rest from the file at `path`. It
     * is refused with FILE_SOURCE_GONE unless that has the source's size and mtime (compared as for
     * EXPECT_TIMES) or its own. One that was begun in place takes the rest from what it kept.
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
    /*
     * +! rename(2) of `other` to `path`; ENOENT if that is missing. Again: `path` has the inode
     * that this change's intent names.
     */
    FILE_RENAME,
    /* ! Removes anything but a directory (EISDIR). Again: nothing is there. */
    FILE_UNLINK,
    /* Removes an empty directory, never more (ENOTEMPTY, ENOTDIR). Again: nothing is there. */
    FILE_RMDIR,
    /* Sets `mode`. Does nothing to a symlink. */
    FILE_CHMOD,
    /*
     * Sets `mtime`, of a symlink too. It leaves alone a regular file that does not match
     * EXPECT_TIMES or EXPECT_CONTENT, as if it had come before the sandbox's write.
     */
    FILE_TOUCH,
    /*
     * Changes nothing, but keeps a copy of `path` as KEPT_CONFLICT if it is a regular file or a
     * symlink that does not match; the .info file then names `other`. It follows an editor's
     * renaming of the old version, away from `other`, to make room for the new one.
     */
    FILE_COMPARE,
    /*
     * + Adds the body, with O_APPEND, to the regular file at `path`, which is made with `mode` if
     * missing (EISDIR; EINVAL for other kinds). It gets `mtime` only if it matched just before (for
     * EXPECT_ABSENT: was missing) and nobody else wrote meanwhile, so that size and mtime never
     * pass for the mount's version. A failure leaves no half. Again: the body is in the file, at or
     * after the intent's offset; if a beginning of it is, the rest is added.
     */
    FILE_APPEND,
    /*
     * Stands in for the change with the same number and path, whose upload was cut off. If that is
     * done it gives its result. Otherwise the number never runs, and both are refused with
     * ECANCELED from now on; `kept` then tells what an interrupted attempt has kept.
     */
    FILE_WITHDRAW,
};

enum { FILE_SOURCE_GONE = EIDRM };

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
    bool is_hole; /* zeros instead; only in a ranged put */
    uint64_t offset;
    uint64_t size;
};

/*
 * A cheaper way to a body, from a file that is believed to be in the sandbox when the operation
 * runs. It is only a hint: whoever uses it checks the outcome against a hash of the body and, if
 * that fails, sends the body whole without troubling the caller. But a ranged put has nothing else.
 */
struct file_delta {
    const char *source; /* NULL: there is no delta */
    const struct file_piece *pieces;
    size_t count;
};

struct file_operation {
    uint64_t number; /* from 1, with gaps; the same at every attempt */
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
    /* On the laptop: a file whose first `size` bytes stay as they are during the call, or NULL. */
    const char *body;
    uint64_t size;
    struct file_delta delta;
    bool is_ranged; /* then `body` holds only the delta's other pieces */
    uint64_t source_size;
    int64_t source_mtime;
};

static inline bool file_operation_has_body(const struct file_operation *operation)
{
    return operation->kind == FILE_PUT || operation->kind == FILE_APPEND;
}

/* The bytes that have to travel, unless a delta serves. */
static inline uint64_t file_operation_body_size(const struct file_operation *operation)
{
    uint64_t size = operation->size;
    for (size_t i = 0; operation->is_ranged && i < operation->delta.count; i++) {
        const struct file_piece *piece = &operation->delta.pieces[i];
        size -= piece->from_source || piece->is_hole ? piece->size : 0;
    }
    return size;
}

struct file_result {
    int refusal; /* 0 or a positive errno */
    enum file_kept kept;
    /*
     * For a rename, link, chmod, touch or append: the stamp that the file had just before (0 if the
     * append made it), or that of `entry` if another writer has got in between. For a ranged put,
     * that of its source. Else 0.
     */
    uint64_t stamp_before;
    /*
     * `path` just after this operation, without `target`. The stamp is 0 if nothing is there or
     * it is not known, as when the answer comes from a receipt or from the script.
     */
    struct file_entry entry;
};
