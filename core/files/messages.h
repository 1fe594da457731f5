/*
 * The guest's file services. Each call is a channel, and then records (core/link/records.h) of the
 * fields named here, in the encoding of core/base/pack.h. The client sends its whole request and
 * finishes; only an apply is acted on while it arrives. The channel's opening is the client's enum
 * message_dialect; the first release sends none, and ignores it.
 *
 * Every reader here checks what it reads and reports a fault through `in->failed`.
 */
#pragma once

#include "core/base/pack.h"
#include "core/files/operation.h"

enum message_dialect { DIALECT_FIRST, DIALECT_RELATIVE /* it reads relative listings */ };

/*
 * Request: {required, extra entries}, then {path, digest} for each directory.
 * Reply: for each directory listed a message_listing, then `count` of {name, entry}.
 */
#define SERVICE_FILES_LIST "files.list"

/* Request: {path} for each small file. Reply: {refusal, entry, bytes} for each, in order. */
#define SERVICE_FILES_FETCH "files.fetch"

/*
 * Request: {is kept, path or kept name, offset, size, may stage}.
 * Reply: any number of {READ_BYTES, the bytes}, or one {READ_STAGED, absolute path, size} of a copy
 * that lasts until the channel closes; then {READ_END, refusal, entry}, and after DIALECT_FIRST
 * with it whether the file was written to meanwhile.
 */
#define SERVICE_FILES_READ "files.read"
enum message_read { READ_BYTES, READ_STAGED, READ_END };

/*
 * Request: {path, first block, count}, of MESSAGE_BLOCK_SIZE each.
 * Reply: {refusal, entry, count, and that many times XXH3_64bits of a block, with bit 0 set}.
 */
#define SERVICE_FILES_HASHES "files.hashes"

/* Reply: {absolute path} of a fresh folder for uploads, which lasts until the channel closes. */
#define SERVICE_FILES_STAGE "files.stage"

/*
 * Request: {journal, machine, floor, whether symlinks are judged}, then each operation. After one
 * that has a body come its pieces, each beginning with an enum message_piece.
 * Reply: records that begin with an enum message_outcome.
 */
#define SERVICE_FILES_APPLY "files.apply-2"
/*
 * All that a guest of the first release has. It takes a number below its newest for done, and knows
 * neither holes nor the fields that message_pack_operation_extras adds, nor the head's last.
 * Today's guest serves this name too, by today's rules, which are safe for that release's client.
 */
#define SERVICE_FILES_APPLY_FIRST "files.apply"

enum message_piece {
    PIECE_BYTES,  /* the bytes */
    PIECE_SOURCE, /* offset and size in the delta's source */
    PIECE_STAGED, /* the absolute path and size of an upload */
    PIECE_END,    /* XXH3_64bits of the whole body, if there is a delta and it is not ranged */
    PIECE_HOLE,   /* a count of zeros */
};

enum message_outcome {
    OUTCOME_PROGRESS, /* nothing: the guest is still at work */
    OUTCOME_RESULT,   /* a file_result, for the next operation */
    /* Each of these ends the reply, and has the count of events that were sent before it. */
    OUTCOME_DONE,
    OUTCOME_STALE_BODY, /* the next operation's delta or upload did not yield its body */
    OUTCOME_REPLACED,
};

/*
 * Request: {path}. Reply: {refusal, entry, count of events sent before}. The lock lasts until the
 * channel ends, which the guest does itself after MESSAGE_LOCK_OUTAGE_MS without a connection.
 */
#define SERVICE_FILES_LOCK "files.lock"

/* Reply: {journal, number, time, path} for each kept version, newest first. */
#define SERVICE_FILES_KEPT "files.kept"
/* Request: {kept name}. Reply: {refusal}. */
#define SERVICE_FILES_DROP "files.drop"

/* Reply, for as long as the channel is open: events. Only then do listings start watches. */
#define SERVICE_FILES_EVENTS "files.events"
/* A change goes on {path, entry, written, moved from or "", has body, body}. */
enum message_event { EVENT_CHANGE, EVENT_GAP };

enum {
    MESSAGE_DIRECTORY_MAX = 500000,
    MESSAGE_SMALL_MAX = 1 << 20,
    MESSAGE_PIECE_SIZE = 256 * 1024,
    MESSAGE_BLOCK_SIZE = 64 << 10,
    MESSAGE_HASHES_MAX = 1024,
    MESSAGE_KEPT_MAX = 200000,
    MESSAGE_LOCK_OUTAGE_MS = 5000,
};

struct message_listing {
    char *path;
    int refusal;
    bool watched;
    bool unchanged;
    uint64_t digest;
    struct file_entry self;
    size_t count;
    bool is_relative; /* its entries are as message_relate makes them, with `device` */
    uint64_t device;
};

/* What each returns or fills in is to be freed, after a fault too. */

/* A path under the root, or "". */
NEVER_NULL char *message_unpack_path(struct unpack *in);
NEVER_NULL char *message_unpack_name(struct unpack *in);
NEVER_NULL char *message_unpack_absolute_path(struct unpack *in);
int message_unpack_refusal(struct unpack *in);

void message_pack_entry(struct buf *out, const struct file_entry *entry);
struct file_entry message_unpack_entry(struct unpack *in);
void message_free_entry(struct file_entry *entry);

/* The stamp that a guest gives a file on this device. */
uint64_t message_stamp(const struct file_entry *entry, uint64_t device);
/* The entry as its difference from the one before it, which compresses to half the size. */
struct file_entry message_relate(struct file_entry entry, const struct file_entry *before,
                                 uint64_t device);
struct file_entry message_unrelate(struct file_entry entry, const struct file_entry *before,
                                   uint64_t device);

void message_pack_listing(struct buf *out, const struct message_listing *listing);
struct message_listing message_unpack_listing(struct unpack *in);

/* Without `body` and the delta's pieces. */
void message_pack_operation(struct buf *out, const struct file_operation *operation);
void message_pack_operation_extras(struct buf *out, const struct file_operation *operation);
/* With the extras, if they are there. */
struct file_operation message_unpack_operation(struct unpack *in);
void message_free_operation(struct file_operation *operation);

void message_pack_result(struct buf *out, const struct file_result *result);
/* Its entry has no target, so nothing is to be freed. */
struct file_result message_unpack_result(struct unpack *in);

/* The name of a kept version in the store. */
NEVER_NULL char *message_kept_name(uint64_t journal, uint64_t number);
