#include "guest/files/patch.h"

#include "core/base/file.h"
#include "guest/files/body.h"
#include "guest/files/byte_range.h"
#include "guest/files/displace.h"
#include "guest/files/expiry.h"
#include "guest/files/kept.h"
#include "guest/files/locks.h"
#include "guest/files/match.h"
#include "guest/files/openers.h"

#include <fcntl.h>
#include <unistd.h>

struct patching {
    int target;
    int old; /* the kept copy */
    int new;
    bool is_intact; /* the target is whole, or is a blend that can be completed */
    int result;
};

static void check_half_patched(void *argument)
{
    struct patching *patching = argument;
    patching->is_intact =
        byte_range_is_half_patched(patching->target, patching->old, patching->new);
}

static void write_or_restore(void *argument)
{
    struct patching *patching = argument;
    patching->result = byte_range_patch(patching->target, patching->old, patching->new);
    patching->is_intact = patching->result == 0 ||
                          byte_range_patch(patching->target, patching->target, patching->old) == 0;
}

static bool can_resume(struct task *task, const struct step *step, struct patching *patching)
{
    if (kept_open(step->guest, step->name, &patching->old) < 0)
        return false;
    task_offload(task, check_half_patched, patching);
    if (!patching->is_intact)
        file_close(&patching->old);
    return patching->is_intact;
}

/* ESTALE: the file is not, or no longer, what the change was made to. */
static int prepare(struct task *task, struct step *step, struct patching *patching)
{
    const struct file_expectation *expected = &step->operation->expected;
    const struct file_entry entry = look_at_open(patching->target);
    const bool matches = match_file(task, expected, patching->target, &entry);
    if (!matches && entry.stamp != expected->stamp)
        return -ESTALE;
    int result =
        displace_keep_copy(task, step, patching->target, matches ? KEPT_VERSION : KEPT_CONFLICT);
    if (result == 0)
        result = kept_open(step->guest, step->name, &patching->old);
    if (result == 0 && step->operation->size > entry.size)
        expiry_make_space(task, step->guest, step->operation->size - entry.size, step->name);
    if (result == 0)
        result = receipts_add(step->receipts, step->operation->number,
                              (struct receipt){.kind = RECEIPT_PATCHING, .inode = entry.inode});
    return result == 0 && look_at_open(patching->target).stamp != entry.stamp ? -ESTALE : result;
}

/* Only its owner may set these, and whoever may write to it need not be that. */
static void set_attributes(struct task *task, struct step *step, const struct patching *patching)
{
    const struct file_entry old = look_at_open(patching->target);
    const uint32_t mode = step_merge_mode(step, &old, step->operation->mode);
    if (mode != old.mode)
        fchmod(patching->target, mode);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     file_timespec(step->operation->mtime)};
    futimens(patching->target, times);
    const struct file_entry entry = look_at_open(patching->target);
    if (match_equal(task, patching->target, patching->new) &&
        look_at_open(patching->target).stamp == entry.stamp)
        step->result.entry = entry;
}

static int write_in_place(struct task *task, struct step *step, struct patching *patching)
{
    if (!match_equal(task, patching->target, patching->new)) {
        const int result = patching->old >= 0 ? 0 : prepare(task, step, patching);
        if (result < 0)
            return result;
        task_offload(task, write_or_restore, patching);
        /* A refusal drops what the step has kept, which here is the only whole copy. */
        if (!patching->is_intact)
            step->result.kept = KEPT_NOTHING;
    }
    if (patching->result == 0)
        set_attributes(task, step, patching);
    return patching->result;
}

/* Both sides may make the same empty file at once, in order to lock it. */
static bool may_stay(const struct file_operation *operation, const struct stat *status)
{
    const bool is_twin =
        operation->expected.kind == EXPECT_ABSENT && operation->size == 0 && status->st_size == 0;
    return S_ISREG(status->st_mode) && (operation->manner != FILE_REPLACES || is_twin);
}

bool patch_try(struct task *task, struct step *step, int *result)
{
    const struct place place = step->place;
    struct stat status;
    if (fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !may_stay(step->operation, &status))
        return false;
    const bool was_begun =
        step->intent.kind == RECEIPT_PATCHING && step->intent.inode == status.st_ino;
    const bool is_open =
        locks_cover(step->guest, &status) || openers_have(task, step->openers, &status);
    if (!was_begun && !is_open)
        return false;
    struct patching patching = {
        .target = openat(place.folder, place.name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
        .old = -1,
        .new = body_fd(step->body),
    };
    bool applies = look_at_open(patching.target).inode == status.st_ino &&
                   ((was_begun && can_resume(task, step, &patching)) || is_open);
    if (applies) {
        *result = write_in_place(task, step, &patching);
        applies = *result != -ESTALE || step->operation->manner == FILE_PATCHES;
    }
    file_close(&patching.old);
    file_close(&patching.target);
    return applies;
}
