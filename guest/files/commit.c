#include "guest/files/commit.h"

#include "guest/files/call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int commit_blindly(const struct step *step, const char *from)
{
    const int root = step->root;
    const char *path = call_at(step->operation->path);
    if (from)
        return renameat(root, from, root, path) < 0 ? -errno : 0;
    return unlinkat(root, path, 0) < 0 && errno != ENOENT ? -errno : 0;
}

int commit_to_free_name(const struct step *step, const char *from)
{
    if (renameat2(step->root, from, step->root, step->operation->path, RENAME_NOREPLACE) == 0)
        return 0;
    /* Not every file system has the flag. */
    if (errno == EINVAL || errno == ENOSYS)
        return commit_blindly(step, from);
    return errno == EEXIST ? -EAGAIN : -errno;
}

static struct stat status_of(const struct step *step, const char *path)
{
    struct stat status;
    return fstatat(step->root, path, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status : (struct stat){0};
}

static int remove_to_aside(const struct step *step, const char *aside)
{
    const char *path = step->operation->path;
    if (renameat(step->root, path, step->root, aside) < 0)
        return errno == ENOENT ? -EAGAIN : commit_blindly(step, NULL);
    if (!S_ISDIR(status_of(step, aside).st_mode))
        return 0;
    renameat(step->root, aside, step->root, path);
    return -EAGAIN;
}

/* In this order of names, the last that a watcher hears of `path` is an arrival. */
static int exchange(const struct step *step, const char *from)
{
    return renameat2(step->root, step->operation->path, step->root, from, RENAME_EXCHANGE);
}

int commit_setting_aside(const struct step *step, const char *from, const char *aside)
{
    if (!from)
        return remove_to_aside(step, aside);
    const struct stat source = status_of(step, from);
    if (source.st_mode == 0 || S_ISDIR(source.st_mode) ||
        source.st_ino == status_of(step, step->operation->path).st_ino)
        return commit_blindly(step, from);
    if (exchange(step, from) < 0)
        return errno == ENOENT ? -EAGAIN : commit_blindly(step, from);
    if (S_ISDIR(status_of(step, from).st_mode)) {
        exchange(step, from);
        return -EAGAIN;
    }
    if (strcmp(from, aside) != 0 && renameat(step->root, from, step->root, aside) < 0)
        unlinkat(step->root, from, 0);
    return 0;
}
