#include "guest/history_ipc/ipc.h"

#include "core/base/path.h"
#include "core/base/session.h"
#include "core/base/unix_socket.h"
#include "core/term/protocol.h"
#include "guest/folders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

enum { READ_MAX = 64 * 1024 };

char *ipc_folder(const char *store, const char *root)
{
    return mem_format("%s/history-1/%016" PRIx64, store, XXH3_64bits(root, strlen(root)));
}

static void start_recorder(const char *store, const char *root)
{
    char *program = folders_program();
    char *const argv[] = {program, "history", (char *)store, (char *)root, NULL};
    const pid_t starter = session_start(program, argv, environ, NULL);
    while (starter > 0 && waitpid(starter, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(program);
}

/* A recorder that leaves by itself removes its socket. */
int ipc_open(uv_loop_t *loop, const char *store, const char *root, enum ipc_start_mode effort,
             struct ipc *ipc)
{
    *ipc = (struct ipc){0};
    if (!store)
        return -ENOENT;
    char *folder = ipc_folder(store, root);
    char *path = path_join(folder, IPC_SOCKET);
    int fd = -1;
    int result = unix_socket_connect(path, &fd, NULL);
    if (result == -ECONNREFUSED && effort == IPC_IF_RUNNING) {
        unlink(path);
    } else if (result == -ECONNREFUSED || (result == -ENOENT && effort == IPC_START)) {
        start_recorder(store, root);
        result = unix_socket_connect(path, &fd, NULL);
    }
    if (result == 0)
        ipc->io = io_adopt(loop, fd);
    free(path);
    free(folder);
    return result;
}

void ipc_close(struct ipc *ipc)
{
    io_close(ipc->io);
    buf_free(&ipc->received);
    buf_free(&ipc->message);
    buf_free(&ipc->draft);
    buf_free(&ipc->unsent);
    ipc->io = NULL;
}

void ipc_put(struct ipc *ipc)
{
    term_stream_put(&ipc->unsent, ipc->draft.data, ipc->draft.length);
    buf_truncate(&ipc->draft, 0);
}

int ipc_flush(struct task *task, struct ipc *ipc, int64_t deadline)
{
    const int result =
        io_write(task, ipc->io, ipc->unsent.data, ipc->unsent.length, deadline, NULL);
    buf_truncate(&ipc->unsent, 0);
    return result;
}

int ipc_receive(struct task *task, struct ipc *ipc, int64_t deadline, struct unpack *message)
{
    int result = 0;
    while ((result = term_stream_take(&ipc->received, &ipc->message)) == -EAGAIN) {
        result = io_read(task, ipc->io, &ipc->received, READ_MAX, deadline, NULL);
        if (result < 0)
            return result;
    }
    *message = unpack_start(ipc->message.data, ipc->message.length);
    return result;
}
