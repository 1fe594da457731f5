#include "guest/files/look.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/files/messages.h"

#include <fcntl.h>
#include <unistd.h>

enum { READ_ATTEMPTS = 4 };

static enum file_type type_of(mode_t mode)
{
    if (S_ISREG(mode))
        return FILE_REGULAR;
    if (S_ISDIR(mode))
        return FILE_DIRECTORY;
    return S_ISLNK(mode) ? FILE_SYMLINK : FILE_SPECIAL;
}

struct file_entry look_describe(const struct stat *status)
{
    struct file_entry entry = {
        .type = type_of(status->st_mode),
        .mode = status->st_mode & ALLPERMS,
        .links = (uint32_t)status->st_nlink,
        .size = (uint64_t)status->st_size,
        .mtime = file_time(status->st_mtim),
        .ctime = file_time(status->st_ctim),
        .inode = status->st_ino,
    };
    entry.stamp = message_stamp(&entry, status->st_dev);
    return entry;
}

struct file_entry look_at_open(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? look_describe(&status) : (struct file_entry){0};
}

struct file_entry look_at_place(struct place place)
{
    struct stat status;
    return fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? look_describe(&status)
               : (struct file_entry){0};
}

struct file_entry look_at(int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return (struct file_entry){0};
    struct file_entry entry = look_describe(&status);
    if (entry.type == FILE_SYMLINK) {
        char target[PATH_LENGTH_LIMIT];
        const ssize_t length = readlinkat(folder, path, target, sizeof target);
        if (length <= 0)
            return (struct file_entry){0};
        entry.target = mem_copy(target, (size_t)length);
    }
    return entry;
}

/* Even opening a FIFO or a device has effects, so the kind is checked before, and again after. */
int look_open(int folder, const char *path, int *fd)
{
    struct stat status;
    *fd = -1;
    if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    *fd = openat(folder, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*fd < 0)
        return -errno;
    if (look_at_open(*fd).type == FILE_REGULAR)
        return 0;
    file_close(fd);
    return -EINVAL;
}

int look_read_whole(int folder, const char *path, size_t limit, struct file_entry *entry,
                    struct buf *content)
{
    int fd = -1;
    int result = look_open(folder, path, &fd);
    for (int attempt = 0; result == 0 && attempt < READ_ATTEMPTS; attempt++) {
        *entry = look_at_open(fd);
        buf_truncate(content, 0);
        if (entry->size >= limit) {
            result = -EFBIG;
            break;
        }
        const ssize_t got = pread(fd, buf_reserve(content, entry->size + 1), entry->size, 0);
        if (got < 0) {
            result = -errno;
            break;
        }
        buf_commit(content, (size_t)got);
        entry->size = content->length;
        if (look_at_open(fd).stamp == entry->stamp)
            break;
    }
    file_close(&fd);
    return result;
}
