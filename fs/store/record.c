#include "fs/store/record.h"

#include "core/base/path.h"

void record_pack(struct buf *out, const struct journal_record *record)
{
    const struct file_operation *operation = &record->operation;
    const struct file_expectation *expected = &operation->expected;
    const uint64_t numbers[] = {
        record->body,    record->collecting, operation->number, operation->kind,
        operation->mode, operation->size,    expected->kind,    expected->ours,
        expected->size,  expected->hash,     expected->cksum,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(out, numbers[i]);
    pack_signed(out, operation->mtime);
    pack_signed(out, expected->mtime);
    pack_text(out, operation->path);
    pack_text(out, operation->other ? operation->other : "");
    pack_text(out, operation->predecessor ? operation->predecessor : "");
}

static char *unpack_optional_path(struct unpack *in)
{
    char *path = unpack_text(in, PATH_LENGTH_LIMIT);
    if (*path)
        return path;
    free(path);
    return NULL;
}

bool record_unpack(struct unpack in, struct journal_record *record)
{
    struct file_operation *operation = &record->operation;
    struct file_expectation *expected = &operation->expected;
    record->body = unpack_number(&in);
    record->collecting = unpack_number(&in);
    operation->number = unpack_number(&in);
    operation->kind = (enum file_operation_kind)unpack_at_most(&in, FILE_COMPARE);
    operation->mode = (uint32_t)unpack_at_most(&in, 07777);
    operation->size = unpack_number(&in);
    expected->kind = (enum file_expect)unpack_at_most(&in, EXPECT_CONTENT);
    expected->ours = unpack_number(&in);
    expected->size = unpack_number(&in);
    expected->hash = unpack_number(&in);
    expected->cksum = (uint32_t)unpack_number(&in);
    operation->mtime = unpack_signed(&in);
    expected->mtime = unpack_signed(&in);
    operation->path = unpack_text(&in, PATH_LENGTH_LIMIT);
    operation->other = unpack_optional_path(&in);
    operation->predecessor = unpack_optional_path(&in);
    return unpack_done(&in);
}

void record_free(struct journal_record *record)
{
    free((char *)record->operation.path);
    free((char *)record->operation.other);
    free((char *)record->operation.predecessor);
}
