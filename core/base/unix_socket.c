#include "core/base/unix_socket.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* An address holds 107 bytes, so a longer path goes through a descriptor of its directory. */
static int fill_address(struct sockaddr_un *address, const char *path, int *directory)
{
    const int room = sizeof(address->sun_path);
    if (snprintf(address->sun_path, room, "%s", path) < room)
        return 0;
    char *parent = path_parent(path);
    *directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(parent);
    if (*directory < 0)
        return -1;
    errno = ENAMETOOLONG;
    return snprintf(address->sun_path, room, "/proc/self/fd/%d/%s", *directory, path_name(path)) <
                   room
               ? 0
               : -1;
}

static int start_listening(int fd, const struct sockaddr_un *address, const char *path)
{
    unlink(path);
    if (bind(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 || chmod(path, 0600) < 0)
        return -1;
    return listen(fd, SOMAXCONN);
}

static int open_socket(const char *path, bool listens, int *fd, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int directory = -1;
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int result = *fd < 0 ? -1 : fill_address(&address, path, &directory);
    if (result == 0)
        result = listens ? start_listening(*fd, &address, path)
                         : connect(*fd, (const struct sockaddr *)&address, sizeof(address));
    if (result < 0) {
        result = error_errno(error, "cannot %s %s", listens ? "listen on" : "connect to", path);
        file_close(fd);
    }
    file_close(&directory);
    return result;
}

int unix_socket_listen(const char *path, int *fd, struct error *error)
{
    return open_socket(path, true, fd, error);
}

int unix_socket_connect(const char *path, int *fd, struct error *error)
{
    return open_socket(path, false, fd, error);
}
