#include "guest/files/match.h"

#include "core/base/file.h"
#include "core/files/digest.h"
#include "core/files/hashing.h"
#include "guest/files/byte_range.h"

#include <string.h>

/* A cksum is easily met by chance or design, so it counts only where no hash is known. */
static bool has_digest(struct task *task, const struct file_expectation *expected, int fd)
{
    uint64_t hash = 0;
    uint32_t cksum = 0;
    if (expected->hash != 0)
        return hashing_file(task, fd, expected->size, &hash) == 0 && hash == expected->hash;
    return hashing_cksum(task, fd, 0, expected->size, &cksum) == 0 && cksum == expected->cksum;
}

bool match_file(struct task *task, const struct file_expectation *expected, int fd,
                const struct file_entry *entry)
{
    if (expected->kind == EXPECT_CONTENT)
        return entry->size == expected->size && has_digest(task, expected, fd);
    if (expected->kind != EXPECT_TIMES)
        return expected->kind == EXPECT_ANYTHING;
    return entry->size == expected->size &&
           (expected->mtime % FILE_SECOND == 0
                ? file_timespec(entry->mtime).tv_sec == expected->mtime / FILE_SECOND
                : entry->mtime == expected->mtime);
}

bool match_place(struct task *task, const struct file_expectation *expected, struct place place)
{
    const struct file_entry entry = look_at_place(place);
    int fd = -1;
    if (expected->kind == EXPECT_CONTENT)
        look_open(place.folder, place.name, &fd);
    const bool matches = entry.type == FILE_REGULAR && match_file(task, expected, fd, &entry);
    file_close(&fd);
    return matches;
}

bool match_symlink(const struct file_expectation *expected, const char *target)
{
    if (expected->kind != EXPECT_SYMLINK)
        return expected->kind == EXPECT_ANYTHING;
    const struct file_expectation actual = digest_expectation(target, strlen(target));
    return actual.size == expected->size &&
           (expected->hash != 0 ? actual.hash == expected->hash : actual.cksum == expected->cksum);
}

struct comparison {
    int one;
    int other;
    bool is_equal;
};

static void compare(void *argument)
{
    struct comparison *comparison = argument;
    comparison->is_equal = byte_range_files_equal(comparison->one, comparison->other);
}

bool match_equal(struct task *task, int one, int other)
{
    struct comparison comparison = {one, other, false};
    if (other >= 0 && look_at_open(one).size > BYTE_RANGE_SHORT)
        task_offload(task, compare, &comparison);
    else
        compare(&comparison);
    return comparison.is_equal;
}
