#include "fs/model/record.h"

#include "core/base/path.h"

static void pack_numbers(struct buf *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_number(out, numbers[i]);
}

void record_pack_digest(struct buf *out, const struct file_expectation *digest)
{
    const uint64_t numbers[] = {digest->kind, digest->ours,  digest->size,
                                digest->hash, digest->cksum, digest->stamp};
    pack_numbers(out, numbers, COUNT_OF(numbers));
    pack_signed(out, digest->mtime);
}

struct file_expectation record_unpack_digest(struct unpack *in)
{
    struct file_expectation digest = {.kind = (enum file_expect)unpack_at_most(in, EXPECT_SYMLINK)};
    digest.ours = unpack_number(in);
    digest.size = unpack_number(in);
    digest.hash = unpack_number(in);
    digest.cksum = (uint32_t)unpack_number(in);
    digest.stamp = unpack_number(in);
    digest.mtime = unpack_signed(in);
    return digest;
}

/* What version 2 has added follows the fields of version 1. */
static void pack_additions(struct buf *out, const struct record *record)
{
    const struct file_expectation *expected = &record->operation.expected;
    const uint64_t numbers[] = {
        record->journal,     record->body_hash,        record->base,
        record->may_merge,   expected->has_mode,       expected->mode,
        expected->stamp,     record->entry.type,       record->entry.size,
        record->entry.stamp, record->operation.manner,
    };
    pack_numbers(out, numbers, COUNT_OF(numbers));
    record_pack_digest(out, &record->saved);
    if (!record->operation.is_ranged)
        return;
    pack_number(out, record->operation.source_size);
    pack_signed(out, record->operation.source_mtime);
}

static void unpack_additions(struct unpack *in, struct record *record)
{
    struct file_expectation *expected = &record->operation.expected;
    record->journal = unpack_number(in);
    record->body_hash = unpack_number(in);
    record->base = unpack_number(in);
    record->may_merge = unpack_number(in);
    expected->has_mode = unpack_number(in);
    expected->mode = (uint32_t)unpack_at_most(in, 07777);
    expected->stamp = unpack_number(in);
    record->entry.type = (enum file_type)unpack_at_most(in, FILE_SPECIAL);
    record->entry.size = unpack_number(in);
    record->entry.stamp = unpack_number(in);
    record->operation.manner = (enum file_manner)unpack_at_most(in, FILE_PATCHES);
    record->saved = record_unpack_digest(in);
    record->operation.is_ranged = in->left > 0;
    if (!record->operation.is_ranged)
        return;
    record->operation.source_size = unpack_number(in);
    record->operation.source_mtime = unpack_signed(in);
}

void record_pack(struct buf *out, const struct record *record)
{
    const struct file_operation *operation = &record->operation;
    const struct file_expectation *expected = &operation->expected;
    const uint64_t numbers[] = {
        record->body,    record->stage,   operation->number, operation->kind,
        operation->mode, operation->size, expected->kind,    expected->ours,
        expected->size,  expected->hash,  expected->cksum,
    };
    pack_numbers(out, numbers, COUNT_OF(numbers));
    pack_signed(out, operation->mtime);
    pack_signed(out, expected->mtime);
    pack_text(out, operation->path);
    pack_text(out, operation->other ? operation->other : "");
    pack_text(out, operation->predecessor ? operation->predecessor : "");
    pack_additions(out, record);
}

static char *unpack_optional_path(struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    if (*path)
        return path;
    free(path);
    return NULL;
}

/* As much as a record of version 1 tells. */
static struct file_entry implied_entry(const struct file_operation *operation)
{
    static const enum file_type types[FILE_WITHDRAW + 1] = {
        [FILE_PUT] = FILE_REGULAR, [FILE_MKDIR] = FILE_DIRECTORY, [FILE_SYMLINK_TO] = FILE_SYMLINK};
    return (struct file_entry){.type = types[operation->kind], .size = operation->size};
}

bool record_unpack(struct unpack in, struct record *record)
{
    struct file_operation *operation = &record->operation;
    struct file_expectation *expected = &operation->expected;
    record->body = unpack_number(&in);
    record->stage = (enum record_stage)unpack_at_most(&in, RECORD_DAMAGED);
    operation->number = unpack_number(&in);
    operation->kind = (enum file_operation_kind)unpack_at_most(&in, FILE_APPEND);
    operation->mode = (uint32_t)unpack_at_most(&in, 07777);
    operation->size = unpack_number(&in);
    expected->kind = (enum file_expect)unpack_at_most(&in, EXPECT_SYMLINK);
    expected->ours = unpack_number(&in);
    expected->size = unpack_number(&in);
    expected->hash = unpack_number(&in);
    expected->cksum = (uint32_t)unpack_number(&in);
    operation->mtime = unpack_signed(&in);
    expected->mtime = unpack_signed(&in);
    operation->path = unpack_text(&in, PATH_LENGTH_LIMIT);
    operation->other = unpack_optional_path(&in);
    operation->predecessor = unpack_optional_path(&in);
    if (in.left > 0)
        unpack_additions(&in, record);
    else
        record->entry = implied_entry(operation);
    record->entry.mode = operation->mode;
    record->entry.links = 1;
    record->entry.mtime = record->entry.ctime = operation->mtime;
    const enum file_operation_kind kind = operation->kind;
    const bool needs_other =
        kind == FILE_RENAME || kind == FILE_LINK || kind == FILE_SYMLINK_TO || kind == FILE_COMPARE;
    return unpack_done(&in) && *operation->path && (operation->other || !needs_other);
}

void record_free(struct record *record)
{
    free((char *)record->operation.path);
    free((char *)record->operation.other);
    free((char *)record->operation.predecessor);
}

bool record_has_data(const struct record *record)
{
    const enum file_operation_kind kind = record->operation.kind;
    return record->stage == RECORD_TO_SEND && (kind == FILE_PUT || kind == FILE_APPEND);
}

const char *record_other_path(const struct record *record)
{
    const enum file_operation_kind kind = record->operation.kind;
    return kind == FILE_RENAME || kind == FILE_LINK ? record->operation.other : NULL;
}

char *record_follow(const struct record *record, char *path)
{
    const struct file_operation *operation = &record->operation;
    const char *below = operation->kind == FILE_RENAME ? path_below(operation->other, path) : NULL;
    if (!below)
        return path;
    char *moved = path_join(operation->path, below);
    free(path);
    return moved;
}
