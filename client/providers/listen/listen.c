#include "client/providers/listen/listen.h"

#include "client/providers/single.h"
#include "client/sandbox/state.h"
#include "core/base/unix_socket.h"
#include "core/task/lock.h"

static bool is_up(const struct provider *provider)
{
    char *path = provider_path(provider, PLACE_RUNTIME, LISTEN_GATEWAY_LOCK);
    const bool is_connected = lock_is_held(path);
    free(path);
    return is_connected;
}

static int dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    (void)access;
    const char *name = provider_name(sandbox_provider(sandbox));
    char *path = provider_path(sandbox_provider(sandbox), PLACE_RUNTIME, LISTEN_SOCKET);
    int fd = -1;
    int result = unix_socket_connect(path, &fd, NULL);
    free(path);
    if (result < 0)
        return error_set(error, SANDBOX_UNREACHABLE,
                         "nothing listens for %s: run 'easel listen %s'", name, name);
    dialled->pipe = byte_pipe_from_socket(task_loop(task), fd);
    result = dial_await_hello(task, sandbox, dialled, error);
    return result == -ENODATA ? error_prefix(error, SANDBOX_UNREACHABLE, "%s", name) : result;
}

const struct provider_kind listen_kind = {
    .list = single_list,
    .look = single_look,
    .is_up = is_up,
    .dialler = {.dial = dial, .may_be_replaced = true},
};
