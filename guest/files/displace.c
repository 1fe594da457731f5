#include "guest/files/displace.h"

#include "core/base/file.h"
#include "core/files/digest.h"
#include "guest/files/commit.h"
#include "guest/files/kept.h"
#include "guest/files/look.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    ATTEMPTS = 8, /* against a writer in the sandbox that gets in between each time */
    READ_SIZE = 128 * 1024,
    JUDGED_ON_LOOP = 1024 * 1024,
};

struct trial {
    const struct file_expectation *expected;
    struct stat status;
    int fd; /* -1 if it cannot be read */
    int successor;
    enum file_kept verdict;
};

static bool has_digest(const struct trial *trial)
{
    struct buf content = {0};
    const size_t size = (size_t)trial->status.st_size;
    bool matches = size <= FILE_DIGEST_SIZE_MAX &&
                   file_read_at(trial->fd, buf_reserve(&content, size + 1), size, 0, NULL) == 0;
    /* A cksum is easily met by chance or design, so it counts only where no hash is known. */
    if (matches && trial->expected->hash != 0)
        matches = XXH3_64bits(content.data, size) == trial->expected->hash;
    else if (matches)
        matches = digest_expectation(content.data, size).cksum == trial->expected->cksum;
    buf_free(&content);
    return matches;
}

static bool is_expected(const struct trial *trial)
{
    const struct file_expectation *expected = trial->expected;
    const struct file_entry entry = look_describe(&trial->status);
    if (expected->kind == EXPECT_ANYTHING || expected->kind == EXPECT_ABSENT)
        return expected->kind == EXPECT_ANYTHING;
    if (entry.size != expected->size)
        return false;
    if (expected->kind == EXPECT_CONTENT)
        return has_digest(trial);
    return expected->mtime % FILE_SECOND == 0
               ? trial->status.st_mtime == expected->mtime / FILE_SECOND
               : entry.mtime == expected->mtime;
}

static bool equals_successor(const struct trial *trial)
{
    const int64_t size = trial->status.st_size;
    if (trial->successor < 0 || look_at_open(trial->successor).size != (uint64_t)size)
        return false;
    uint8_t *old = mem_resize(NULL, 2, READ_SIZE);
    uint8_t *new = old + READ_SIZE;
    bool is_equal = true;
    for (int64_t at = 0; is_equal && at < size; at += READ_SIZE) {
        const size_t length = (size_t)SMALLER(size - at, READ_SIZE);
        is_equal = file_read_at(trial->fd, old, length, at, NULL) == 0 &&
                   file_read_at(trial->successor, new, length, at, NULL) == 0 &&
                   memcmp(old, new, length) == 0;
    }
    free(old);
    return is_equal;
}

static void judge(void *argument)
{
    struct trial *trial = argument;
    const bool matches = is_expected(trial);
    if ((matches && trial->expected->ours) || equals_successor(trial))
        trial->verdict = KEPT_NOTHING;
    else
        trial->verdict = matches ? KEPT_VERSION : KEPT_CONFLICT;
}

static void hold_trial(struct task *task, const struct step *step, struct trial *trial)
{
    if (look_open(step->root, step->operation->path, &trial->fd) == 0)
        fstat(trial->fd, &trial->status);
    if (trial->status.st_size > JUDGED_ON_LOOP)
        task_offload(task, judge, trial);
    else
        judge(trial);
}

/* A file that has another name could go on changing through it, so it is copied. */
static int keep(struct task *task, struct step *step, const struct trial *trial, bool may_link)
{
    const struct file_operation *operation = step->operation;
    const struct kept_version version = {
        .name = step->name,
        .label = operation->kind == FILE_COMPARE ? operation->other : operation->path,
        .kind = trial->verdict,
        .root = step->root,
        .path = may_link && trial->status.st_nlink == 1 ? operation->path : NULL,
        .fd = trial->fd,
    };
    const int result = kept_save(task, step->guest, &version);
    if (result == 0)
        step->result.kept = trial->verdict;
    return result;
}

/* Not by ctime, which keeping the file changes. */
static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

/* ext4 does this by itself for a file that replaces another, but not in an exchange. */
static void start_writing_back(int fd)
{
    if (fd >= 0)
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* What really lost the name may be a newer file than the one judged, or have been written to. */
static int commit_and_review(struct task *task, struct step *step, struct trial *trial,
                             const char *from)
{
    char *aside = step_temporary_path(step);
    start_writing_back(trial->successor);
    const int result = commit_setting_aside(step, from, aside);
    int displaced = -1;
    if (result == 0 && look_open(step->root, aside, &displaced) == 0) {
        file_close(&trial->fd);
        trial->fd = displaced;
    }
    struct stat now;
    if (result == 0 && fstat(trial->fd, &now) == 0 && !is_unchanged(&trial->status, &now)) {
        trial->verdict = KEPT_CONFLICT;
        keep(task, step, trial, false);
    }
    if (result == 0)
        unlinkat(step->root, aside, 0);
    free(aside);
    return result;
}

/*
 * The sandbox writes when it likes, so the name is checked again just before the change. EAGAIN
 * asks for a new attempt.
 */
static int displace_file(struct task *task, struct step *step, struct trial *trial,
                         const char *from, bool is_last_attempt)
{
    hold_trial(task, step, trial);
    if (is_last_attempt)
        trial->verdict = KEPT_CONFLICT;
    int result = trial->verdict == KEPT_NOTHING ? 0 : keep(task, step, trial, !is_last_attempt);
    struct stat now;
    if (fstatat(step->root, step->operation->path, &now, AT_SYMLINK_NOFOLLOW) < 0 ||
        !is_unchanged(&trial->status, &now)) {
        if (!is_last_attempt)
            return -EAGAIN;
        if (result == -ENOENT)
            result = 0;
    }
    return result < 0 ? result : commit_and_review(task, step, trial, from);
}

static int attempt(struct task *task, struct step *step, struct trial *trial, const char *from,
                   bool is_last)
{
    if (fstatat(step->root, step->operation->path, &trial->status,
                AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0)
        return S_ISREG(trial->status.st_mode) ? displace_file(task, step, trial, from, is_last)
                                              : commit_blindly(step, from);
    if (from)
        return commit_to_free_name(step, from);
    return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
}

int displace_run(struct task *task, struct step *step, const char *from, int successor)
{
    int result = -EAGAIN;
    for (int count = 1; result == -EAGAIN && count <= ATTEMPTS; count++) {
        struct trial trial = {
            .expected = &step->operation->expected, .fd = -1, .successor = successor};
        result = attempt(task, step, &trial, from, count == ATTEMPTS);
        file_close(&trial.fd);
    }
    return result;
}

int displace_compare(struct task *task, struct step *step)
{
    struct trial trial = {.expected = &step->operation->expected, .fd = -1, .successor = -1};
    if (fstatat(step->root, step->operation->path, &trial.status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(trial.status.st_mode))
        return 0;
    hold_trial(task, step, &trial);
    const int result = trial.verdict == KEPT_CONFLICT ? keep(task, step, &trial, false) : 0;
    file_close(&trial.fd);
    return result;
}
