#include "core/files/messages.h"

#include "core/base/path.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { MODE_BITS = 07777 };

char *message_unpack_path(struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    in->failed |= path[0] != '\0' && path_check(path, strlen(path), NULL) < 0;
    return path;
}

char *message_unpack_name(struct unpack *in)
{
    char *name = unpack_text(in, PATH_NAME_LIMIT);
    in->failed |= path_check_name(name, strlen(name), NULL) < 0;
    return name;
}

char *message_unpack_absolute_path(struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    in->failed |= path[0] != '/' || path_check(path + 1, strlen(path + 1), NULL) < 0;
    return path;
}

int message_unpack_refusal(struct unpack *in)
{
    return (int)unpack_at_most(in, EHWPOISON);
}

/* A fixed width suits a hash, of which a varint makes ten bytes. */
static void pack_hash(struct buf *out, uint64_t hash)
{
    for (int shift = 0; shift < 64; shift += 8)
        buf_append_byte(out, (uint8_t)(hash >> shift));
}

static uint64_t unpack_hash(struct unpack *in)
{
    in->failed |= in->left < sizeof(uint64_t);
    uint64_t hash = 0;
    for (int shift = 0; shift < 64 && !in->failed; shift += 8, in->left--)
        hash |= (uint64_t)*in->at++ << shift;
    return hash;
}

void message_pack_entry(struct buf *out, const struct file_entry *entry)
{
    pack_number(out, entry->type);
    if (entry->type == FILE_ABSENT)
        return;
    pack_number(out, entry->mode);
    pack_number(out, entry->links);
    pack_number(out, entry->size);
    pack_signed(out, entry->mtime);
    pack_number(out, (uint64_t)entry->ctime - (uint64_t)entry->mtime);
    pack_number(out, entry->inode);
    pack_hash(out, entry->stamp);
    if (entry->type == FILE_SYMLINK)
        pack_text(out, entry->target ? entry->target : ".");
}

struct file_entry message_unpack_entry(struct unpack *in)
{
    struct file_entry entry = {.type = (enum file_type)unpack_at_most(in, FILE_SPECIAL)};
    if (entry.type == FILE_ABSENT)
        return entry;
    entry.mode = (uint32_t)unpack_at_most(in, MODE_BITS);
    entry.links = (uint32_t)unpack_at_most(in, UINT32_MAX);
    entry.size = unpack_at_most(in, INT64_MAX);
    entry.mtime = unpack_signed(in);
    entry.ctime = (int64_t)((uint64_t)entry.mtime + unpack_number(in));
    entry.inode = unpack_number(in);
    entry.stamp = unpack_hash(in);
    if (entry.type == FILE_SYMLINK)
        entry.target = unpack_text(in, PATH_LENGTH_LIMIT);
    in->failed |= entry.stamp == 0 || (entry.target && entry.target[0] == '\0');
    return entry;
}

void message_free_entry(struct file_entry *entry)
{
    free((char *)entry->target);
    entry->target = NULL;
}

uint64_t message_stamp(const struct file_entry *entry, uint64_t device)
{
    const uint64_t marks[] = {device, entry->inode, entry->size, (uint64_t)entry->mtime,
                              (uint64_t)entry->ctime};
    return XXH3_64bits(marks, sizeof marks) | 1;
}

/* Stamps are odd, and stay so. */
struct file_entry message_relate(struct file_entry entry, const struct file_entry *before,
                                 uint64_t device)
{
    entry.stamp ^= message_stamp(&entry, device) ^ 1;
    entry.mtime = (int64_t)((uint64_t)entry.mtime - (uint64_t)before->mtime);
    entry.ctime = (int64_t)((uint64_t)entry.ctime - (uint64_t)before->ctime);
    entry.inode -= before->inode;
    return entry;
}

struct file_entry message_unrelate(struct file_entry entry, const struct file_entry *before,
                                   uint64_t device)
{
    entry.mtime = (int64_t)((uint64_t)entry.mtime + (uint64_t)before->mtime);
    entry.ctime = (int64_t)((uint64_t)entry.ctime + (uint64_t)before->ctime);
    entry.inode += before->inode;
    entry.stamp = (entry.stamp ^ message_stamp(&entry, device)) | 1;
    return entry;
}

void message_pack_listing(struct buf *out, const struct message_listing *listing)
{
    pack_text(out, listing->path);
    pack_number(out, (uint64_t)listing->refusal);
    pack_number(out, listing->watched);
    pack_number(out, listing->unchanged);
    pack_hash(out, listing->digest);
    message_pack_entry(out, &listing->self);
    pack_number(out, listing->count);
    if (listing->is_relative)
        pack_number(out, listing->device);
}

struct message_listing message_unpack_listing(struct unpack *in)
{
    struct message_listing listing = {.path = message_unpack_path(in)};
    listing.refusal = message_unpack_refusal(in);
    listing.watched = unpack_at_most(in, 1);
    listing.unchanged = unpack_at_most(in, 1);
    listing.digest = unpack_hash(in);
    listing.self = message_unpack_entry(in);
    message_free_entry(&listing.self);
    in->failed |= listing.self.type != FILE_DIRECTORY && listing.self.type != FILE_ABSENT;
    listing.count =
        unpack_at_most(in, listing.refusal || listing.unchanged ? 0 : MESSAGE_DIRECTORY_MAX);
    listing.is_relative = in->left > 0;
    listing.device = listing.is_relative ? unpack_number(in) : 0;
    return listing;
}

void message_pack_operation(struct buf *out, const struct file_operation *operation)
{
    pack_number(out, operation->number);
    pack_number(out, operation->kind);
    pack_text(out, operation->path);
    pack_text(out, operation->other ? operation->other : "");
    pack_text(out, operation->predecessor ? operation->predecessor : "");
    pack_number(out, operation->mode & MODE_BITS);
    pack_signed(out, operation->mtime);
    pack_number(out, operation->size);
    pack_text(out, operation->delta.source ? operation->delta.source : "");

    const struct file_expectation *expected = &operation->expected;
    pack_number(out, expected->kind);
    pack_number(out, expected->ours);
    pack_number(out, expected->size);
    pack_signed(out, expected->mtime);
    pack_hash(out, expected->hash);
    pack_number(out, expected->cksum);
}

void message_pack_operation_extras(struct buf *out, const struct file_operation *operation)
{
    pack_number(out, operation->manner);
    pack_number(out, operation->expected.has_mode);
    pack_number(out, operation->expected.mode & MODE_BITS);
    pack_hash(out, operation->expected.stamp);
    if (!operation->is_ranged)
        return;
    pack_number(out, operation->source_size);
    pack_signed(out, operation->source_mtime);
}

static void unpack_extras(struct unpack *in, struct file_operation *operation)
{
    operation->manner = (enum file_manner)unpack_at_most(in, FILE_PATCHES);
    operation->expected.has_mode = unpack_at_most(in, 1);
    operation->expected.mode = (uint32_t)unpack_at_most(in, MODE_BITS);
    operation->expected.stamp = unpack_hash(in);
    operation->is_ranged = in->left > 0;
    if (!operation->is_ranged)
        return;
    operation->source_size = unpack_at_most(in, INT64_MAX);
    operation->source_mtime = unpack_signed(in);
    in->failed |= operation->kind != FILE_PUT;
}

struct file_operation message_unpack_operation(struct unpack *in)
{
    struct file_operation operation = {.number = unpack_number(in)};
    operation.kind = (enum file_operation_kind)unpack_at_most(in, FILE_WITHDRAW);
    operation.path = message_unpack_path(in);
    operation.other = operation.kind == FILE_SYMLINK_TO ? unpack_text(in, PATH_LENGTH_LIMIT)
                                                        : message_unpack_path(in);
    operation.predecessor = message_unpack_path(in);
    operation.mode = (uint32_t)unpack_at_most(in, MODE_BITS);
    operation.mtime = unpack_signed(in);
    operation.size = unpack_at_most(in, INT64_MAX);
    char *source = message_unpack_path(in);
    if (source[0] != '\0')
        operation.delta.source = source;
    else
        free(source);

    struct file_expectation *expected = &operation.expected;
    expected->kind = (enum file_expect)unpack_at_most(in, EXPECT_SYMLINK);
    expected->ours = unpack_at_most(in, 1);
    expected->size = unpack_number(in);
    expected->mtime = unpack_signed(in);
    expected->hash = unpack_hash(in);
    expected->cksum = (uint32_t)unpack_at_most(in, UINT32_MAX);
    if (in->left > 0)
        unpack_extras(in, &operation);
    return operation;
}

void message_free_operation(struct file_operation *operation)
{
    free((char *)operation->path);
    free((char *)operation->other);
    free((char *)operation->predecessor);
    free((char *)operation->delta.source);
}

void message_pack_result(struct buf *out, const struct file_result *result)
{
    pack_number(out, (uint64_t)result->refusal);
    pack_number(out, result->kept);
    pack_hash(out, result->stamp_before);
    message_pack_entry(out, &result->entry);
}

struct file_result message_unpack_result(struct unpack *in)
{
    struct file_result result = {.refusal = message_unpack_refusal(in)};
    result.kept = (enum file_kept)unpack_at_most(in, KEPT_CONFLICT);
    result.stamp_before = unpack_hash(in);
    result.entry = message_unpack_entry(in);
    message_free_entry(&result.entry);
    return result;
}

char *message_kept_name(uint64_t journal, uint64_t number)
{
    return mem_format("%016" PRIx64 "-%" PRIu64, journal, number);
}
