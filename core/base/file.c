#include "core/base/file.h"

#include "core/base/path.h"
#include "core/base/random.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

int file_read_fd(int fd, size_t limit, struct buf *out, struct error *error)
{
    for (size_t total = 0; total <= limit;) {
        const ssize_t got = read(fd, buf_reserve(out, READ_SIZE), READ_SIZE);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return error_errno(error, "cannot read");
        buf_commit(out, (size_t)LARGER(got, 0));
        total += (size_t)LARGER(got, 0);
    }
    return error_set(error, EFBIG, "larger than the limit of %zu bytes", limit);
}

int file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    const int result = file_read_fd(fd, limit, out, error);
    close(fd);
    return result < 0 ? error_prefix(error, result, "%s", path) : 0;
}

int file_read_at(int fd, void *bytes, size_t length, int64_t offset, struct error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t got = pread(fd, (char *)bytes + done, length - done, offset + (int64_t)done);
        if (got == 0)
            return error_set(error, ENODATA, "the file is shorter than it was");
        if (got < 0 && errno != EINTR)
            return error_errno(error, "cannot read");
        done += (size_t)LARGER(got, 0);
    }
    return 0;
}

int file_write_at(int fd, const void *bytes, size_t length, int64_t offset, struct error *error)
{
    for (size_t done = 0; done < length;) {
        const char *from = (const char *)bytes + done;
        const ssize_t put = offset < 0 ? write(fd, from, length - done)
                                       : pwrite(fd, from, length - done, offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return error_errno(error, "cannot write");
        done += (size_t)LARGER(put, 0);
    }
    return 0;
}

int file_write_all(int fd, const void *bytes, size_t length, struct error *error)
{
    return file_write_at(fd, bytes, length, -1, error);
}

int file_open_private(const char *path, int flags, int *fd, struct error *error)
{
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    if (*fd >= 0 && fchmod(*fd, 0600) == 0)
        return 0;
    const int result = error_errno(error, "cannot open %s", path);
    file_close(fd);
    return result;
}

int file_open_parent(int top, const char *path)
{
    int folder = openat(top, ".", O_PATH | O_CLOEXEC);
    if (folder < 0)
        return -errno;
    for (const char *slash = NULL; folder >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        char *name = mem_copy(path, (size_t)(slash - path));
        const int next = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        const int code = -errno;
        close(folder);
        free(name);
        folder = next < 0 ? code : next;
    }
    return folder;
}

void file_touch(const char *path)
{
    int fd = -1;
    if (file_open_private(path, 0, &fd, NULL) == 0)
        futimens(fd, NULL);
    file_close(&fd);
}

int file_list(const char *path, struct strings *names, struct error *error)
{
    DIR *directory = opendir(path);
    if (!directory)
        return error_errno(error, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(names, entry->d_name);
    closedir(directory);
    return 0;
}

int file_replace(const char *path, const void *bytes, size_t length, struct error *error)
{
    char tag[17];
    random_hex(tag, sizeof(tag));
    char *temporary = mem_format("%s.%s", path, tag);
    int fd = -1;
    int result = file_open_private(temporary, O_EXCL, &fd, error);
    if (result == 0 && (result = file_write_all(fd, bytes, length, error)) < 0)
        result = error_prefix(error, result, "%s", path);
    if (result == 0 && (fsync(fd) < 0 || rename(temporary, path) < 0))
        result = error_errno(error, "cannot replace %s", path);
    if (result < 0)
        unlink(temporary);
    file_close(&fd);
    free(temporary);
    return result;
}

int file_make_directories(const char *path, struct error *error)
{
    struct stat status;
    if (!*path || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return 0;
    char *parent = path_parent(path);
    const int result = file_make_directories(parent, error);
    free(parent);
    if (result < 0 || (mkdir(path, 0700) == 0 && chmod(path, 0700) == 0))
        return result;
    if (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    return error_errno(error, "cannot make the directory %s", path);
}

int file_make_open_directories(const char *path)
{
    char *partial = mem_string(path);
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, 0777);
        *slash = '/';
    }
    free(partial);
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}

void file_remove_abandoned(const char *folder)
{
    struct strings names = {0};
    file_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const pid_t owner = (pid_t)strtol(names.items[i], NULL, 10);
        char *path = path_join(folder, names.items[i]);
        if (owner > 0 && kill(owner, 0) < 0 && errno == ESRCH)
            file_remove_tree(path, NULL);
        free(path);
    }
    strings_free(&names);
}
