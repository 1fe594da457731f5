#include "local/common/control.h"

#include "core/base/file.h"
#include "core/base/mem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(CONTROL_MAX_FDS * sizeof(int))];
};

static const char *const view_names[] = {
    [VIEW_MACHINE] = "machine", [VIEW_OVERLAY] = "overlay", [VIEW_COPY] = "copy"};

const char *control_view_name(enum view view)
{
    return view_names[view];
}

enum view control_view_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(view_names); i++)
        if (strcmp(name, view_names[i]) == 0)
            return (enum view)i;
    return VIEW_MACHINE;
}

int control_send(int socket, const struct control_message *message)
{
    int32_t number = message->number;
    struct iovec data = {.iov_base = &number, .iov_len = sizeof number};
    struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};
    union rights rights = {.space = {0}};
    size_t size = message->fd_count * sizeof(int);
    if (size > 0) {
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(size);
        memcpy(rights.space + CMSG_LEN(0), message->fds, size);
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

int control_receive(int socket, struct control_message *message)
{
    *message = (struct control_message){0};
    struct iovec data = {.iov_base = &message->number, .iov_len = sizeof message->number};
    union rights rights = {.space = {0}};
    struct msghdr packet = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = &rights,
        /* Without the padding, in which the kernel would fit one more descriptor. */
        .msg_controllen = CMSG_LEN(sizeof message->fds),
    };
    ssize_t received = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (received < 0)
        return -errno;
    if (rights.header.cmsg_level == SOL_SOCKET && rights.header.cmsg_type == SCM_RIGHTS) {
        message->fd_count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(message->fds, rights.space + CMSG_LEN(0), message->fd_count * sizeof(int));
    }
    if (received == sizeof message->number)
        return 0;
    control_close_fds(message);
    return -EPIPE;
}

void control_close_fds(struct control_message *message)
{
    while (message->fd_count > 0)
        close(message->fds[--message->fd_count]);
}

int control_pack(const cJSON *document)
{
    int fd = memfd_create("document", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    char *text = mem_require(cJSON_PrintUnformatted(document));
    int result = file_write_all(fd, text, strlen(text), NULL);
    free(text);
    if (result < 0)
        close(fd);
    return result < 0 ? result : fd;
}

cJSON *control_unpack(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    size_t size = (size_t)status.st_size;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (text == MAP_FAILED)
        return NULL;
    cJSON *document = cJSON_ParseWithLength(text, size);
    munmap(text, size);
    return document;
}
