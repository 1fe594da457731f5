#include "guest/files/step.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/append.h"
#include "guest/files/body.h"
#include "guest/files/call.h"
#include "guest/files/displace.h"
#include "guest/files/kept.h"
#include "guest/files/match.h"
#include "guest/files/patch.h"
#include "guest/folders.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PARENT_MODE = 0755 };

static int checked(int status)
{
    return status < 0 ? -errno : 0;
}

/* A directory may inherit the set-group bit, as it would from mkdir(1). */
static int make_directory(int root, const char *path, mode_t mode)
{
    struct stat status;
    if (mkdirat(root, path, mode) < 0 || fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    mode |= status.st_mode & S_ISGID;
    return (status.st_mode & ALLPERMS) == mode ? 0 : checked(fchmodat(root, path, mode, 0));
}

static int open_folder(int root, const char *path)
{
    char *parent = path_parent(path);
    const int fd = openat(root, call_at(parent), O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int result = fd < 0 ? -errno : fd;
    free(parent);
    return result;
}

int step_make_folder(int root, const char *path)
{
    int result = open_folder(root, path);
    if (result != -ENOENT)
        return result;
    char *parent = path_parent(path);
    result = 0;
    for (char *end = parent; result == 0 && *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char cut = *end;
        *end = '\0';
        result = make_directory(root, parent, PARENT_MODE);
        result = result == -EEXIST ? 0 : result;
        *end = cut;
    }
    free(parent);
    return result < 0 ? result : open_folder(root, path);
}

/* A killed attempt at the same step may have left something there. */
static void clear_temporary(const struct step *step)
{
    unlinkat(step->temporary.folder, step->temporary.name, 0);
}

static struct place other_place(const struct step *step)
{
    return (struct place){step->root, step->operation->other};
}

static struct place predecessor_place(const struct step *step)
{
    return (struct place){step->root, step->operation->predecessor};
}

/* As far as that is allowed. Returns whether `model` is a regular file. */
static bool copy_owner(struct place model, int fd)
{
    struct stat old, now;
    if (fstatat(model.folder, model.name, &old, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(old.st_mode))
        return false;
    if (fstat(fd, &now) == 0 && (now.st_uid != old.st_uid || now.st_gid != old.st_gid)) {
        const bool is_allowed =
            fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0;
        (void)is_allowed;
    }
    return true;
}

uint32_t step_merge_mode(const struct step *step, const struct file_entry *theirs, uint32_t ours)
{
    const struct file_expectation *expected = &step->operation->expected;
    if (!expected->has_mode || theirs->type != FILE_REGULAR)
        return ours;
    return ours ^ ((theirs->mode ^ expected->mode) & ~(ours ^ expected->mode));
}

static uint32_t merged_mode(const struct step *step, uint32_t ours)
{
    if (!step->operation->expected.has_mode)
        return ours;
    struct file_entry theirs = look_at_place(step->place);
    if (theirs.type == FILE_ABSENT)
        theirs = look_at_place(predecessor_place(step));
    return step_merge_mode(step, &theirs, ours);
}

/* The owner goes first, since changing it clears the set-id bits. */
static int set_attributes(const struct step *step, int fd)
{
    if (!copy_owner(step->place, fd))
        copy_owner(predecessor_place(step), fd);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     file_timespec(step->operation->mtime)};
    return fchmod(fd, merged_mode(step, step->operation->mode)) < 0 ? -errno
                                                                    : checked(futimens(fd, times));
}

/* The entry comes from the open file: the name may be another writer's a moment later. */
static int put(struct task *task, struct step *step)
{
    clear_temporary(step);
    step->result.stamp_before = body_source_stamp(step->body);
    int result = 0;
    if (patch_try(task, step, &result))
        return result;
    const int successor = body_fd(step->body);
    result = body_name(step->body, step->temporary);
    if (result == 0)
        result = set_attributes(step, successor);
    if (result == 0)
        result = displace_run(task, step, &step->temporary, successor);
    if (result < 0)
        clear_temporary(step);
    const struct file_entry entry = look_at_open(successor);
    if (result == 0 && entry.size == step->operation->size && entry.mtime == step->operation->mtime)
        step->result.entry = entry;
    return result;
}

static int create(struct task *task, struct step *step)
{
    (void)task;
    int fd = openat(step->place.folder, step->place.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    step->operation->mode);
    const int result = fd < 0 ? -errno : checked(fchmod(fd, step->operation->mode));
    file_close(&fd);
    return result;
}

static int make_named_directory(struct task *task, struct step *step)
{
    (void)task;
    const int result = make_directory(step->place.folder, step->place.name, step->operation->mode);
    return result == -EEXIST && look_at_place(step->place).type == FILE_DIRECTORY ? 0 : result;
}

static int rename_over(struct task *task, struct step *step, struct place from)
{
    int successor = -1;
    look_open(from.folder, from.name, &successor);
    const int result = displace_run(task, step, &from, successor);
    file_close(&successor);
    return result;
}

/* Either kind of link is made beside its name, so that the name is never missing. */
static int link_over(struct task *task, struct step *step)
{
    const char *other = step->operation->other;
    const struct place temporary = step->temporary;
    int result = checked(step->operation->kind == FILE_LINK
                             ? linkat(step->root, other, temporary.folder, temporary.name, 0)
                             : symlinkat(other, temporary.folder, temporary.name));
    if (result == 0)
        result = rename_over(task, step, temporary);
    clear_temporary(step);
    return result;
}

static int make_symlink(struct task *task, struct step *step)
{
    clear_temporary(step);
    struct file_entry entry = look_at(step->place.folder, step->place.name);
    const bool is_there = text_equals(entry.target, step->operation->other);
    message_free_entry(&entry);
    return is_there ? 0 : link_over(task, step);
}

static int make_link(struct task *task, struct step *step)
{
    clear_temporary(step);
    step->before = look_at_place(other_place(step));
    const bool is_there =
        step->before.stamp != 0 && step->before.stamp == look_at_place(step->place).stamp;
    return is_there ? 0 : link_over(task, step);
}

/* An attempt that was killed between exchanging the two names and removing one is finished. */
static bool has_moved(const struct step *step, const struct file_entry *target)
{
    const struct receipt *intent = &step->intent;
    if (intent->kind != RECEIPT_RENAMING || target->type == FILE_ABSENT ||
        target->inode != intent->inode)
        return false;
    if (step->before.type == FILE_REGULAR && step->before.inode == intent->displaced_inode &&
        intent->displaced_inode != intent->inode)
        unlinkat(step->root, step->operation->other, 0);
    return true;
}

/* Changing the owner would clear a set-id bit. */
static void set_attributes_of_moved(const struct step *step)
{
    int fd = -1;
    if (*step->operation->predecessor && !(step->before.mode & (S_ISUID | S_ISGID)) &&
        look_open(step->root, step->operation->other, &fd) == 0)
        copy_owner(predecessor_place(step), fd);
    file_close(&fd);
    const uint32_t mode = merged_mode(step, step->before.mode);
    if (mode != step->before.mode)
        fchmodat(step->root, step->operation->other, mode, 0);
}

static int move(struct task *task, struct step *step)
{
    clear_temporary(step);
    const struct file_entry target = look_at_place(step->place);
    step->before = look_at_place(other_place(step));
    if (has_moved(step, &target))
        return 0;
    if (step->before.type == FILE_ABSENT)
        return -ENOENT;
    if (step->before.type == FILE_REGULAR)
        set_attributes_of_moved(step);
    const struct receipt intent = {
        .kind = RECEIPT_RENAMING, .inode = step->before.inode, .displaced_inode = target.inode};
    receipts_add(step->receipts, step->operation->number, intent);
    return rename_over(task, step, other_place(step));
}

static int remove_file(struct task *task, struct step *step)
{
    clear_temporary(step);
    return displace_run(task, step, NULL, -1);
}

/* The user never sees what a killed save has left, so that must not be in the way. */
static int remove_directory(struct task *task, struct step *step)
{
    (void)task;
    const struct place place = step->place;
    int result = checked(unlinkat(place.folder, place.name, AT_REMOVEDIR));
    if (result == -ENOTEMPTY) {
        char *absolute = path_join(step->guest->root, step->operation->path);
        folders_sweep(absolute, FILE_TEMPORARY_PREFIX, -1);
        free(absolute);
        result = checked(unlinkat(place.folder, place.name, AT_REMOVEDIR));
    }
    return result == -ENOENT ? 0 : result;
}

static int change_mode(struct task *task, struct step *step)
{
    (void)task;
    step->before = look_at_place(step->place);
    if (step->before.type == FILE_SYMLINK)
        return 0;
    return checked(fchmodat(step->place.folder, step->place.name, step->operation->mode, 0));
}

/* inotify reports a change of the mtime alone as a write, so the atime is set too, to itself. */
static int touch(struct task *task, struct step *step)
{
    const struct file_expectation *expected = &step->operation->expected;
    const struct place place = step->place;
    struct stat status;
    if (fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    step->before = look_describe(&status);
    if (S_ISREG(status.st_mode) &&
        (expected->kind == EXPECT_TIMES || expected->kind == EXPECT_CONTENT) &&
        !match_place(task, expected, place))
        return 0;
    const struct timespec times[] = {status.st_atim, file_timespec(step->operation->mtime)};
    return checked(utimensat(place.folder, place.name, times, AT_SYMLINK_NOFOLLOW));
}

static int withdraw(struct task *task, struct step *step)
{
    return append_has_landed(task, step) ? 0 : -ECANCELED;
}

/* The name may be another writer's by now, and that must not pass for this step's doing. */
static void describe_outcome(struct step *step)
{
    const struct file_entry *before = &step->before, now = look_at_place(step->place);
    const bool is_same = now.inode == before->inode && now.size == before->size &&
                         (step->operation->kind == FILE_TOUCH || now.mtime == before->mtime);
    step->result.entry = now;
    step->result.stamp_before = is_same || !before->stamp ? before->stamp : now.stamp;
}

enum if_no_folder { MAKE_FOLDER, IS_REFUSED, IS_DONE, RUNS_ANYWAY };

static const struct {
    int (*run)(struct task *task, struct step *step);
    enum if_no_folder if_no_folder;
    bool may_keep;
} kinds[] = {
    [FILE_PUT] = {put, MAKE_FOLDER, true},
    [FILE_CREATE] = {create, MAKE_FOLDER, false},
    [FILE_MKDIR] = {make_named_directory, MAKE_FOLDER, false},
    [FILE_SYMLINK_TO] = {make_symlink, MAKE_FOLDER, true},
    [FILE_LINK] = {make_link, MAKE_FOLDER, true},
    [FILE_RENAME] = {move, MAKE_FOLDER, true},
    [FILE_UNLINK] = {remove_file, IS_DONE, true},
    [FILE_RMDIR] = {remove_directory, IS_DONE, false},
    [FILE_CHMOD] = {change_mode, IS_REFUSED, false},
    [FILE_TOUCH] = {touch, IS_REFUSED, false},
    [FILE_COMPARE] = {displace_compare, RUNS_ANYWAY, true},
    [FILE_APPEND] = {append_run, MAKE_FOLDER, false},
    [FILE_WITHDRAW] = {withdraw, RUNS_ANYWAY, false},
};

static int run_in_folder(struct task *task, struct step *step)
{
    const struct file_operation *operation = step->operation;
    const enum if_no_folder if_none = kinds[operation->kind].if_no_folder;
    const bool lacks_source =
        operation->kind == FILE_RENAME && look_at_place(other_place(step)).type == FILE_ABSENT;
    const int folder = if_none == MAKE_FOLDER && !lacks_source
                           ? step_make_folder(step->root, operation->path)
                           : open_folder(step->root, operation->path);
    if (folder < 0 && if_none != RUNS_ANYWAY)
        return if_none == IS_DONE && (folder == -ENOENT || folder == -ENOTDIR) ? 0 : folder;
    step->place.folder = step->temporary.folder = LARGER(folder, -1);
    return kinds[operation->kind].run(task, step);
}

void step_run(struct task *task, struct step *step)
{
    const struct file_operation *operation = step->operation;
    char *temporary = mem_format(FILE_TEMPORARY_PREFIX "%s", step->name);
    step->place = (struct place){-1, call_at(path_name(operation->path))};
    step->temporary = (struct place){-1, temporary};
    const int result = run_in_folder(task, step);
    step->result.refusal = -result;
    if (result < 0 && step->result.kept != KEPT_NOTHING) {
        kept_drop(step->guest, step->name);
        step->result.kept = KEPT_NOTHING;
    }
    if (result == 0 && kinds[operation->kind].may_keep && step->result.kept == KEPT_NOTHING)
        step->result.kept = kept_kind(step->guest, step->name);
    if (!file_operation_has_body(operation))
        describe_outcome(step);
    file_close(&step->place.folder);
    free(temporary);
}
