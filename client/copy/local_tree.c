#include "client/copy/local_tree.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { BILLION = 1000000000 };

int local_tree_make_directory(int top, const char *path, uint32_t mode)
{
    const int parent = file_open_parent(top, path);
    if (parent < 0)
        return parent;
    int result = mkdirat(parent, path_name(path), (mode & ACCESSPERMS) | S_IRWXU) < 0 ? -errno : 0;
    struct stat status;
    if (result == -EEXIST && fstatat(parent, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0)
        result = S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
    close(parent);
    return result;
}

int local_tree_make_link(int top, const char *path, const char *target)
{
    const int parent = file_open_parent(top, path);
    if (parent < 0)
        return parent;
    char *temporary = draft_temporary_path("");
    int result = 0;
    if (symlinkat(target, parent, temporary) < 0 ||
        renameat(parent, temporary, parent, path_name(path)) < 0) {
        result = -errno;
        unlinkat(parent, temporary, 0);
    }
    free(temporary);
    close(parent);
    return result;
}

int local_tree_open(int top, const char *path, uint64_t size, struct local_tree_file *file)
{
    const int parent = file_open_parent(top, path);
    *file = (struct local_tree_file){.parent = LARGER(parent, -1), .draft.fd = -1};
    const int result = parent < 0 ? parent : draft_create(&file->draft, parent, "");
    struct statvfs disk;
    if (result == 0 && size > 0 && fstatvfs(file->draft.fd, &disk) == 0 && disk.f_blocks > 0 &&
        size / disk.f_frsize > disk.f_bfree)
        return -ENOSPC;
    return result;
}

/* Some file systems have no modes or times, and the content matters more. */
int local_tree_publish(struct local_tree_file *file, const char *path,
                       const struct file_entry *entry, uint32_t mask)
{
    const int64_t mtime = LARGER(entry->mtime, 0);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {mtime / BILLION, mtime % BILLION}};
    fchmod(file->draft.fd, entry->mode & ACCESSPERMS & ~mask);
    futimens(file->draft.fd, times);
    return draft_publish(&file->draft, path_name(path));
}

void local_tree_close(struct local_tree_file *file)
{
    draft_close(&file->draft);
    file_close(&file->parent);
}
