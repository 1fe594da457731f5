#include "guest/files/step.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/body.h"
#include "guest/files/call.h"
#include "guest/files/displace.h"
#include "guest/files/kept.h"
#include "guest/files/look.h"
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

int step_make_parents(int root, const char *path)
{
    char *parent = path_parent(path);
    int result = 0;
    if (faccessat(root, call_at(parent), F_OK, 0) < 0) {
        for (char *end = parent; result == 0 && *end != '\0';) {
            end = strchrnul(end + 1, '/');
            const char cut = *end;
            *end = '\0';
            result = make_directory(root, parent, PARENT_MODE);
            result = result == -EEXIST ? 0 : result;
            *end = cut;
        }
    }
    free(parent);
    return result;
}

char *step_temporary_path(const struct step *step)
{
    char *parent = path_parent(step->operation->path);
    char *name = mem_format(FILE_TEMPORARY_PREFIX "%s", step->name);
    char *path = path_join(parent, name);
    free(name);
    free(parent);
    return path;
}

/* A killed attempt at the same step may have left something there. */
static char *claim_temporary_path(const struct step *step)
{
    char *path = step_temporary_path(step);
    unlinkat(step->root, path, 0);
    return path;
}

/* As far as that is allowed. Returns whether `model` is a regular file. */
static bool copy_owner(const struct step *step, const char *model, int fd)
{
    struct stat old, now;
    if (fstatat(step->root, model, &old, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(old.st_mode))
        return false;
    if (fstat(fd, &now) == 0 && (now.st_uid != old.st_uid || now.st_gid != old.st_gid)) {
        const bool is_allowed =
            fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0;
        (void)is_allowed;
    }
    return true;
}

/* Changing the owner would clear a set-id bit. */
static void inherit_owner(const struct step *step)
{
    int fd = -1;
    struct stat status;
    if (*step->operation->predecessor && look_open(step->root, step->operation->other, &fd) == 0 &&
        fstat(fd, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)))
        copy_owner(step, step->operation->predecessor, fd);
    file_close(&fd);
}

static int rename_over(struct task *task, struct step *step, const char *from)
{
    int successor = -1;
    look_open(step->root, from, &successor);
    const int result = displace_run(task, step, from, successor);
    file_close(&successor);
    return result;
}

/* The owner goes first, since changing it clears the set-id bits. */
static int dress(const struct step *step, int fd)
{
    if (!copy_owner(step, step->operation->path, fd))
        copy_owner(step, step->operation->predecessor, fd);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     file_timespec(step->operation->mtime)};
    return fchmod(fd, step->operation->mode) < 0 ? -errno : checked(futimens(fd, times));
}

/* The entry comes from the open file: the name may be another writer's a moment later. */
static int put(struct task *task, struct step *step)
{
    char *temporary = claim_temporary_path(step);
    const int successor = body_fd(step->body);
    int result = body_name(step->body, temporary);
    if (result == 0)
        result = dress(step, successor);
    if (result == 0)
        result = displace_run(task, step, temporary, successor);
    if (result < 0)
        unlinkat(step->root, temporary, 0);
    free(temporary);
    const struct file_entry entry = look_at_open(successor);
    if (result == 0 && entry.size == step->operation->size && entry.mtime == step->operation->mtime)
        step->result.entry = entry;
    return result;
}

static int create(struct task *task, struct step *step)
{
    (void)task;
    int fd = openat(step->root, step->operation->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    step->operation->mode);
    const int result = fd < 0 ? -errno : checked(fchmod(fd, step->operation->mode));
    file_close(&fd);
    return result;
}

static struct file_entry look_briefly(const struct step *step, const char *path)
{
    struct file_entry entry = look_at(step->root, path);
    message_free_entry(&entry);
    return entry;
}

static int make_named_directory(struct task *task, struct step *step)
{
    (void)task;
    const char *path = step->operation->path;
    const int result = make_directory(step->root, call_at(path), step->operation->mode);
    return result == -EEXIST && look_briefly(step, path).type == FILE_DIRECTORY ? 0 : result;
}

/* Either kind of link is made beside its name, so that the name is never missing. */
static int link_over(struct task *task, struct step *step)
{
    const char *other = step->operation->other;
    char *temporary = claim_temporary_path(step);
    int result = checked(step->operation->kind == FILE_LINK
                             ? linkat(step->root, other, step->root, temporary, 0)
                             : symlinkat(other, step->root, temporary));
    if (result == 0)
        result = rename_over(task, step, temporary);
    unlinkat(step->root, temporary, 0);
    free(temporary);
    return result;
}

static int make_symlink(struct task *task, struct step *step)
{
    struct file_entry entry = look_at(step->root, step->operation->path);
    const bool is_there = text_equals(entry.target, step->operation->other);
    message_free_entry(&entry);
    return is_there ? 0 : link_over(task, step);
}

static int make_link(struct task *task, struct step *step)
{
    const struct file_entry source = look_briefly(step, step->operation->other);
    step->before = source;
    const bool is_there =
        source.stamp != 0 && source.stamp == look_briefly(step, step->operation->path).stamp;
    return is_there ? 0 : link_over(task, step);
}

static int move(struct task *task, struct step *step)
{
    const struct file_entry source = look_briefly(step, step->operation->other);
    step->before = source;
    free(claim_temporary_path(step));
    if (source.type == FILE_ABSENT)
        return look_briefly(step, step->operation->path).type == FILE_ABSENT ? -ENOENT : 0;
    inherit_owner(step);
    const int result = step_make_parents(step->root, step->operation->path);
    return result < 0 ? result : rename_over(task, step, step->operation->other);
}

static int remove_file(struct task *task, struct step *step)
{
    free(claim_temporary_path(step));
    return displace_run(task, step, NULL, -1);
}

/* The user never sees what a killed save has left, so that must not be in the way. */
static int remove_directory(struct task *task, struct step *step)
{
    (void)task;
    const char *path = call_at(step->operation->path);
    int result = checked(unlinkat(step->root, path, AT_REMOVEDIR));
    if (result == -ENOTEMPTY) {
        char *absolute = path_join(step->guest->root, path);
        folders_sweep(absolute, FILE_TEMPORARY_PREFIX, -1);
        free(absolute);
        result = checked(unlinkat(step->root, path, AT_REMOVEDIR));
    }
    return result == -ENOENT ? 0 : result;
}

static int change_mode(struct task *task, struct step *step)
{
    (void)task;
    const struct file_entry entry = look_briefly(step, step->operation->path);
    step->before = entry;
    if (entry.type == FILE_SYMLINK)
        return 0;
    return checked(fchmodat(step->root, call_at(step->operation->path), step->operation->mode, 0));
}

/* inotify reports a change of the mtime alone as a write, so the atime is set too, to itself. */
static int touch(struct task *task, struct step *step)
{
    (void)task;
    const char *path = call_at(step->operation->path);
    struct stat status;
    if (fstatat(step->root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    step->before = look_describe(&status);
    const struct timespec times[] = {status.st_atim, file_timespec(step->operation->mtime)};
    return checked(utimensat(step->root, path, times, AT_SYMLINK_NOFOLLOW));
}

/* The name may be another writer's by now, and that must not pass for this step's doing. */
static void describe_outcome(struct step *step)
{
    const struct file_operation *operation = step->operation;
    const struct file_entry *before = &step->before, now = look_briefly(step, operation->path);
    const bool is_same = now.inode == before->inode && now.size == before->size &&
                         (operation->kind == FILE_TOUCH || now.mtime == before->mtime);
    step->result.entry = now;
    step->result.stamp_before = is_same || !before->stamp ? before->stamp : now.stamp;
}

void step_run(struct task *task, struct step *step)
{
    static const struct {
        int (*run)(struct task *task, struct step *step);
        bool makes_parents;
        bool may_keep;
    } kinds[] = {
        [FILE_PUT] = {put, true, true},
        [FILE_CREATE] = {create, true, false},
        [FILE_MKDIR] = {make_named_directory, true, false},
        [FILE_SYMLINK_TO] = {make_symlink, true, true},
        [FILE_LINK] = {make_link, true, true},
        [FILE_RENAME] = {move, false, true},
        [FILE_UNLINK] = {remove_file, false, true},
        [FILE_RMDIR] = {remove_directory, false, false},
        [FILE_CHMOD] = {change_mode, false, false},
        [FILE_TOUCH] = {touch, false, false},
        [FILE_COMPARE] = {displace_compare, false, true},
    };
    const struct file_operation *operation = step->operation;
    int result =
        kinds[operation->kind].makes_parents ? step_make_parents(step->root, operation->path) : 0;
    if (result == 0)
        result = kinds[operation->kind].run(task, step);
    step->result.refusal = -result;
    if (result < 0 && step->result.kept != KEPT_NOTHING) {
        kept_drop(step->guest, step->name);
        step->result.kept = KEPT_NOTHING;
    }
    if (result == 0 && kinds[operation->kind].may_keep && step->result.kept == KEPT_NOTHING)
        step->result.kept = kept_kind(step->guest, step->name);
    if (operation->kind != FILE_PUT)
        describe_outcome(step);
}
