#include "local/common/purge.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

static int enter(int parent, const char *name)
{
    /* Its owner may have taken its own rights away. */
    if (fchmodat(parent, name, S_IRWXU, 0) < 0)
        return -errno;
    int fd = openat(parent, name, OPEN_FOLDER);
    return fd < 0 ? -errno : fd;
}

/* Gives -ENOTEMPTY for a folder with content. */
static int remove_entry(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return 0;
    return errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0 ? 0 : -errno;
}

/* Removes entries until one is a folder with content, which is then opened as `*inner`. */
static int clear(DIR *folder, int *inner)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        int result = remove_entry(dirfd(folder), entry->d_name);
        if (result == -ENOTEMPTY) {
            *inner = enter(dirfd(folder), entry->d_name);
            return *inner < 0 ? *inner : 0;
        }
        if (result < 0 && result != -ENOENT)
            return result;
    }
    return 0;
}

/* Holds one folder open at a time, so depth costs neither stack nor descriptors. */
static int empty_folder(int fd)
{
    for (size_t depth = 1; fd >= 0;) {
        DIR *folder = fdopendir(fd);
        if (!folder) {
            close(fd);
            return -ENOMEM;
        }
        int inner = -1;
        int result = clear(folder, &inner);
        depth = inner >= 0 ? depth + 1 : depth - 1;
        if (result == 0 && inner < 0 && depth > 0 && (inner = openat(fd, "..", OPEN_FOLDER)) < 0)
            result = -errno;
        closedir(folder);
        if (result < 0 || depth == 0)
            return result;
        fd = inner;
    }
    return fd;
}

int purge_tree(const char *path)
{
    int result = remove_entry(AT_FDCWD, path);
    if (result != -ENOTEMPTY)
        return result;
    result = empty_folder(enter(AT_FDCWD, path));
    return result < 0 ? result : remove_entry(AT_FDCWD, path);
}
