#include "client/link/listeners.h"

#include "core/link/services.h"

int listeners_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                   struct channel **channel, struct error *error)
{
    const int result =
        link_open(task, link_of(sandbox), access, SERVICE_PORTS, WIRE_NORMAL, NULL, channel, error);
    return result == -ENOTSUP ? error_prefix(error, result, "listing ports needs the guest")
                              : result;
}

int listeners_next(struct task *task, struct channel *channel, int64_t deadline,
                   struct ports *ports, struct error *error)
{
    struct buf message = {0};
    int result = channel_receive(task, channel, &message, deadline, error);
    if (result == 0 && !ports_unpack(message.data, message.length, ports))
        result = error_set(error, EPROTO, "the sandbox sent a malformed list of ports");
    buf_free(&message);
    return result;
}
