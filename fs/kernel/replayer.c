#include "fs/kernel/replayer.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Anywhere but on this very mount, these calls would be real. */
static int open_mount(dev_t device, const char *point)
{
    int fd = open(point, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct statx status;
    if (fd >= 0 && (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0 ||
                    makedev(status.stx_dev_major, status.stx_dev_minor) != device))
        file_close(&fd);
    return fd;
}

static int open_beneath(int directory, const char *path, int flags)
{
    const struct open_how how = {
        .flags = (uint64_t)(flags | O_CLOEXEC),
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV,
    };
    return (int)syscall(SYS_openat2, directory, *path ? path : ".", &how, sizeof how);
}

static int open_parent(int mount, const char *path)
{
    char *parent = path_parent(path);
    const int fd = open_beneath(mount, parent, O_PATH | O_DIRECTORY);
    free(parent);
    return fd;
}

/* Setting the mtime alone counts as a modification. */
static void replay_write(int directory, const char *name)
{
    int fd = open_beneath(directory, name, O_WRONLY);
    if (fd < 0)
        fd = open_beneath(directory, name, O_RDONLY);
    futimens(fd, (const struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}});
    file_close(&fd);
}

static void replay_move(int mount, int directory, const char *name, const char *from)
{
    int old_directory = open_parent(mount, from);
    renameat(old_directory, path_name(from), directory, name);
    file_close(&old_directory);
}

static int replay(int mount, int directory, enum replayer_action action, const char *name,
                  const char *from)
{
    switch (action) {
    case REPLAYER_CREATE:
        mknodat(directory, name, S_IFREG | 0600, 0);
        replay_write(directory, name);
        return 0;
    case REPLAYER_WRITE:
        replay_write(directory, name);
        return 0;
    case REPLAYER_RENAME:
        replay_move(mount, directory, name, from);
        return 0;
    case REPLAYER_MKDIR:
        return mkdirat(directory, name, 0700);
    case REPLAYER_SYMLINK:
        return symlinkat(".", directory, name);
    case REPLAYER_SOCKET:
        return mknodat(directory, name, S_IFSOCK | 0600, 0);
    case REPLAYER_UNLINK:
    case REPLAYER_RMDIR:
        return unlinkat(directory, name, action == REPLAYER_RMDIR ? AT_REMOVEDIR : 0);
    case REPLAYER_ATTRIBUTES:
        return utimensat(directory, name, NULL, AT_SYMLINK_NOFOLLOW);
    case REPLAYER_LOOK:
        return fstatat(directory, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW);
    }
    return -1;
}

void replayer_run(dev_t device, const char *point)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "easel-replayer");
    const int32_t pid = getpid();
    char message[REPLAYER_MESSAGE_LIMIT + 2];
    ssize_t size = 0;
    while (send(STDIN_FILENO, &pid, sizeof pid, 0) > 0 &&
           (size = recv(STDIN_FILENO, message, REPLAYER_MESSAGE_LIMIT, 0)) > 1) {
        message[size] = message[size + 1] = '\0';
        const char *path = message + 1;
        int mount = open_mount(device, point);
        int directory = mount < 0 ? -1 : open_parent(mount, path);
        if (directory >= 0)
            replay(mount, directory, (enum replayer_action)message[0], path_name(path),
                   path + strlen(path) + 1);
        file_close(&directory);
        file_close(&mount);
    }
}
