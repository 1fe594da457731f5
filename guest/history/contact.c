#include "guest/history/contact.h"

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

char *contact_folder(const char *store, const char *root)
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
int contact_open(uv_loop_t *loop, const char *store, const char *root, enum contact_effort effort,
                 struct contact *contact)
{
    *contact = (struct contact){0};
    if (!store)
        return -ENOENT;
    char *folder = contact_folder(store, root);
    char *path = path_join(folder, CONTACT_SOCKET);
    int fd = -1;
    int result = unix_socket_connect(path, &fd, NULL);
    if (result == -ECONNREFUSED && effort == CONTACT_IF_RUNNING) {
        unlink(path);
    } else if (result == -ECONNREFUSED || (result == -ENOENT && effort == CONTACT_START)) {
        start_recorder(store, root);
        result = unix_socket_connect(path, &fd, NULL);
    }
    if (result == 0)
        contact->io = io_adopt(loop, fd);
    free(path);
    free(folder);
    return result;
}

void contact_close(struct contact *contact)
{
    io_close(contact->io);
    buf_free(&contact->received);
    buf_free(&contact->message);
    buf_free(&contact->draft);
    buf_free(&contact->unsent);
    contact->io = NULL;
}

void contact_put(struct contact *contact)
{
    term_stream_put(&contact->unsent, contact->draft.data, contact->draft.length);
    buf_truncate(&contact->draft, 0);
}

int contact_flush(struct task *task, struct contact *contact, int64_t deadline)
{
    const int result =
        io_write(task, contact->io, contact->unsent.data, contact->unsent.length, deadline, NULL);
    buf_truncate(&contact->unsent, 0);
    return result;
}

int contact_receive(struct task *task, struct contact *contact, int64_t deadline,
                    struct unpack *message)
{
    int result = 0;
    while ((result = term_stream_take(&contact->received, &contact->message)) == -EAGAIN) {
        result = io_read(task, contact->io, &contact->received, READ_MAX, deadline, NULL);
        if (result < 0)
            return result;
    }
    *message = unpack_start(contact->message.data, contact->message.length);
    return result;
}
