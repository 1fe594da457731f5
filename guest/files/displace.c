#include "guest/files/displace.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/commit.h"
#include "guest/files/expiry.h"
#include "guest/files/kept.h"
#include "guest/files/match.h"

#include <fcntl.h>
#include <unistd.h>

enum { ATTEMPTS = 8 }; /* against a writer in the sandbox that gets in between each time */

/* A regular file that is about to lose its name. */
struct trial {
    struct file_entry entry;
    int fd; /* -1 if it cannot be read */
    int successor;
    enum file_kept verdict;
};

static void hold_trial(struct task *task, const struct step *step, struct trial *trial)
{
    const struct file_expectation *expected = &step->operation->expected;
    if (look_open(step->place.folder, step->place.name, &trial->fd) == 0)
        trial->entry = look_at_open(trial->fd);
    const bool matches = match_file(task, expected, trial->fd, &trial->entry);
    if ((matches && expected->ours) || match_equal(task, trial->fd, trial->successor))
        trial->verdict = KEPT_NOTHING;
    else
        trial->verdict = matches ? KEPT_VERSION : KEPT_CONFLICT;
}

/* An attempt that was killed may have kept another version under this name, its only copy. */
static void spare_earlier(struct task *task, const struct step *step, int fd)
{
    int earlier = -1;
    if (step->result.kept == KEPT_NOTHING && kept_open(step->guest, step->name, &earlier) == 0 &&
        !match_equal(task, earlier, fd))
        kept_set_aside(step->guest, step->name);
    file_close(&earlier);
}

static int keep(struct task *task, struct step *step, struct kept_version version)
{
    const struct file_operation *operation = step->operation;
    version.name = step->name;
    version.label = operation->kind == FILE_COMPARE ? operation->other : operation->path;
    spare_earlier(task, step, version.fd);
    const int result = kept_save(task, step->guest, &version);
    if (result == 0)
        step->result.kept = version.kind;
    return result;
}

int displace_keep_copy(struct task *task, struct step *step, int fd, enum file_kept kind)
{
    return keep(task, step, (struct kept_version){.kind = kind, .fd = fd});
}

/* A file that has another name could go on changing through it, so it is copied. */
static int keep_judged(struct task *task, struct step *step, const struct trial *trial,
                       bool may_link)
{
    const bool is_optional = trial->verdict == KEPT_VERSION;
    if (trial->verdict == KEPT_NOTHING ||
        (is_optional && step->operation->kind == FILE_UNLINK && expiry_was_full(step->guest)))
        return 0;
    const struct kept_version version = {
        .kind = trial->verdict,
        .place = may_link && trial->entry.links == 1 ? &step->place : NULL,
        .fd = trial->fd,
    };
    const int result = keep(task, step, version);
    return is_optional && (result == -ENOSPC || result == -EDQUOT) ? 0 : result;
}

/* Not by ctime, which keeping the file changes. */
static bool is_unchanged(const struct file_entry *before, struct file_entry now)
{
    return now.type == FILE_REGULAR && before->inode == now.inode && before->size == now.size &&
           before->mtime == now.mtime;
}

/* ext4 does this by itself for a file that replaces another, but not in an exchange. */
static void start_writing_back(int fd)
{
    if (fd >= 0)
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* What really lost the name may be a newer file than the one judged, or have been written to. */
static int commit_and_review(struct task *task, struct step *step, struct trial *trial,
                             const struct place *from)
{
    const struct place aside = step->temporary;
    start_writing_back(trial->successor);
    const int result = commit_setting_aside(step->place, from, aside);
    if (result < 0)
        return result;
    int displaced = -1;
    if (look_open(aside.folder, aside.name, &displaced) == 0) {
        file_close(&trial->fd);
        trial->fd = displaced;
    }
    if (trial->fd >= 0 && !is_unchanged(&trial->entry, look_at_open(trial->fd)))
        displace_keep_copy(task, step, trial->fd, KEPT_CONFLICT);
    unlinkat(aside.folder, aside.name, 0);
    return 0;
}

/*
 * The sandbox writes when it likes, so the name is checked again just before the change. EAGAIN
 * asks for a new attempt.
 */
static int displace_file(struct task *task, struct step *step, struct trial *trial,
                         const struct place *from, bool is_last_attempt)
{
    hold_trial(task, step, trial);
    if (is_last_attempt)
        trial->verdict = KEPT_CONFLICT;
    int result = keep_judged(task, step, trial, !is_last_attempt);
    if (!is_unchanged(&trial->entry, look_at_place(step->place))) {
        if (!is_last_attempt)
            return -EAGAIN;
        if (result == -ENOENT)
            result = 0;
    }
    return result < 0 ? result : commit_and_review(task, step, trial, from);
}

static int keep_unexpected_symlink(struct task *task, struct step *step, const struct place *from)
{
    struct file_entry old = look_at(step->place.folder, step->place.name);
    struct file_entry new = from ? look_at(from->folder, from->name) : (struct file_entry){0};
    int result = 0;
    if (step->judges_symlinks && old.target && !text_equals(old.target, new.target) &&
        !match_symlink(&step->operation->expected, old.target))
        result = keep(task, step,
                      (struct kept_version){.kind = KEPT_CONFLICT, .fd = -1, .target = old.target});
    message_free_entry(&new);
    message_free_entry(&old);
    return result;
}

static int attempt(struct task *task, struct step *step, struct trial *trial,
                   const struct place *from, bool is_last)
{
    struct stat status;
    if (fstatat(step->place.folder, step->place.name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        if (from)
            return commit_to_free_name(step->place, from);
        return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
    }
    trial->entry = look_describe(&status);
    if (trial->entry.type == FILE_REGULAR)
        return displace_file(task, step, trial, from, is_last);
    const int result = keep_unexpected_symlink(task, step, from);
    return result < 0 ? result : commit_blindly(step->place, from);
}

int displace_run(struct task *task, struct step *step, const struct place *from, int successor)
{
    int result = -EAGAIN;
    for (int count = 1; result == -EAGAIN && count <= ATTEMPTS; count++) {
        struct trial trial = {.fd = -1, .successor = successor};
        result = attempt(task, step, &trial, from, count == ATTEMPTS);
        file_close(&trial.fd);
    }
    return result;
}

int displace_compare(struct task *task, struct step *step)
{
    struct trial trial = {.entry = look_at_place(step->place), .fd = -1, .successor = -1};
    if (trial.entry.type != FILE_REGULAR)
        return keep_unexpected_symlink(task, step, NULL);
    hold_trial(task, step, &trial);
    const int result = trial.verdict == KEPT_CONFLICT
                           ? displace_keep_copy(task, step, trial.fd, KEPT_CONFLICT)
                           : 0;
    file_close(&trial.fd);
    return result;
}
