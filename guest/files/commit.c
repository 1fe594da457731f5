#include "guest/files/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int move(struct place from, struct place to, unsigned int flags)
{
    return renameat2(from.folder, from.name, to.folder, to.name, flags);
}

int commit_blindly(struct place to, const struct place *from)
{
    if (from)
        return move(*from, to, 0) < 0 ? -errno : 0;
    return unlinkat(to.folder, to.name, 0) < 0 && errno != ENOENT ? -errno : 0;
}

int commit_to_free_name(struct place to, const struct place *from)
{
    if (move(*from, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* Not every file system has the flag. */
    if (errno == EINVAL || errno == ENOSYS)
        return commit_blindly(to, from);
    return errno == EEXIST ? -EAGAIN : -errno;
}

static int remove_to_aside(struct place to, struct place aside)
{
    if (move(to, aside, 0) < 0)
        return errno == ENOENT ? -EAGAIN : commit_blindly(to, NULL);
    if (look_at_place(aside).type != FILE_DIRECTORY)
        return 0;
    move(aside, to, 0);
    return -EAGAIN;
}

int commit_setting_aside(struct place to, const struct place *from, struct place aside)
{
    if (!from)
        return remove_to_aside(to, aside);
    const struct file_entry source = look_at_place(*from);
    if (source.type == FILE_ABSENT || source.type == FILE_DIRECTORY ||
        source.inode == look_at_place(to).inode)
        return commit_blindly(to, from);
    /* In this order of names, the last that a watcher hears of `to` is an arrival. */
    if (move(to, *from, RENAME_EXCHANGE) < 0)
        return errno == ENOENT ? -EAGAIN : commit_blindly(to, from);
    if (look_at_place(*from).type == FILE_DIRECTORY) {
        move(to, *from, RENAME_EXCHANGE);
        return -EAGAIN;
    }
    if (move(*from, aside, 0) < 0)
        unlinkat(from->folder, from->name, 0);
    return 0;
}
