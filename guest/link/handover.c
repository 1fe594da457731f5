#include "guest/link/handover.h"

#include "core/base/mem.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

/* Both processes run the same binary, so native types will do. */
struct envelope {
    struct handover handover;
    struct iovec content;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
    struct msghdr header;
};

static void prepare(struct envelope *envelope)
{
    memset(envelope, 0, sizeof *envelope);
    envelope->content = (struct iovec){&envelope->handover, sizeof envelope->handover};
    envelope->header.msg_iov = &envelope->content;
    envelope->header.msg_iovlen = 1;
    envelope->header.msg_control = envelope->control;
    envelope->header.msg_controllen = sizeof envelope->control;
}

int handover_send(int socket, const struct handover *handover)
{
    struct envelope envelope;
    prepare(&envelope);
    envelope.handover = *handover;
    const int fds[] = {handover->read_fd, handover->write_fd};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fds);
    memcpy(CMSG_DATA(rights), fds, sizeof fds);
    return sendmsg(socket, &envelope.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int handover_receive(int socket, struct handover *handover)
{
    struct envelope envelope;
    prepare(&envelope);
    if (recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC) < 0)
        return -errno;
    int fds[2];
    struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope.header);
    if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len != CMSG_LEN(sizeof fds))
        return -EPROTO;
    memcpy(fds, CMSG_DATA(rights), sizeof fds);
    *handover = envelope.handover;
    handover->read_fd = fds[0];
    handover->write_fd = fds[1];
    return 0;
}

char *handover_path(const char *runtime_dir, uint64_t session)
{
    return mem_format("%s/link-%016" PRIx64, runtime_dir, session);
}
