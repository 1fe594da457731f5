#include "local/jail/jail.h"

#include "core/base/file.h"
#include "local/jail/bubblewrap.h"
#include "local/jail/diagnosis.h"
#include "local/jail/network.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    START_TIMEOUT_MS = 20000,
    END_TIMEOUT_MS = 20000,
    ORDER_TIMEOUT_MS = 120000,
    FULL_QUEUE_PAUSE_MS = 2,
    FDINFO_LIMIT = 4096,
};

struct jail {
    struct bubblewrap bwrap;
    int control;
    struct control_message hello; /* holds init's pidfd */
    struct network *network;
};

struct jail *jail_new(void)
{
    struct jail *jail = MEM_NEW(struct jail);
    jail->control = -1;
    return jail;
}

void jail_free(struct jail *jail)
{
    free(jail);
}

static int receive(struct task *task, int socket, int64_t deadline, struct control_message *message)
{
    struct io *io = io_adopt(task_loop(task), fcntl(socket, F_DUPFD_CLOEXEC, 0));
    int result;
    do
        result = control_receive(socket, message);
    while (result == -EAGAIN && io_wait_readable(task, io, deadline) == 0);
    io_close(io);
    return result;
}

static int spawn(struct task *task, struct jail *jail, const struct layout *layout, int output)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    jail->control = ends[0];
    /* NOLINTNEXTLINE(android-cloexec-open): bubblewrap inherits it */
    int program = open("/proc/self/exe", O_RDONLY);
    struct strings arguments = {0};
    layout_add_sandbox(&arguments, layout, program);
    const int result = bubblewrap_start(task_loop(task), &arguments, (int[]){ends[1], -1, output},
                                        layout->view != VIEW_MACHINE, &jail->bwrap);
    strings_free(&arguments);
    file_close(&program);
    close(ends[1]);
    bubblewrap_map_ids(task, &jail->bwrap);
    return result;
}

int jail_start(struct task *task, struct jail *jail, const struct layout *layout,
               struct error *error)
{
    jail_end(task, jail);
    int result = layout_prepare(layout, error);
    if (result < 0)
        return result;
    int output = memfd_create("bwrap", MFD_CLOEXEC);
    result = spawn(task, jail, layout, output);
    const int64_t deadline = clock_ms() + START_TIMEOUT_MS;
    if (result < 0 || receive(task, jail->control, deadline, &jail->hello) < 0) {
        jail_end(task, jail);
        result = diagnosis_of_bwrap(result, output, error);
    }
    file_close(&output);
    return result;
}

void jail_end(struct task *task, struct jail *jail)
{
    file_close(&jail->control);
    if (jail->hello.fd_count > 0) {
        /* The kernel ends all the others before init's death shows, and bubblewrap awaits that. */
        syscall(SYS_pidfd_send_signal, jail->hello.fds[0], SIGKILL, NULL, 0);
        int status = 0;
        task_shield(task);
        process_wait(task, jail->bwrap.process, clock_ms() + END_TIMEOUT_MS, &status);
        task_unshield(task);
    }
    control_close_fds(&jail->hello);
    process_close(task, jail->bwrap.process);
    jail->bwrap.process = NULL;
    jail_disconnect(task, jail);
}

bool jail_is_alive(const struct jail *jail)
{
    struct pollfd hang_up = {.fd = jail->control};
    return jail->control >= 0 && poll(&hang_up, 1, 0) <= 0;
}

bool jail_has_users(const struct jail *jail)
{
    return jail->bwrap.has_users;
}

/* Init's id outside the sandbox, or -1 once it has ended. */
static pid_t init_pid(const struct jail *jail)
{
    static const char label[] = "\nPid:";
    char *path = mem_format("/proc/self/fdinfo/%d", jail->hello.fds[0]);
    struct buf info = {0};
    file_read(path, FDINFO_LIMIT, &info, NULL);
    const char *line = strstr(buf_text(&info), label);
    const pid_t pid = line ? (pid_t)strtol(line + strlen(label), NULL, 10) : -1;
    buf_free(&info);
    free(path);
    return pid;
}

int jail_connect(struct task *task, struct jail *jail, struct error *error)
{
    return jail->network ? 0 : network_start(task, init_pid(jail), &jail->network, error);
}

void jail_disconnect(struct task *task, struct jail *jail)
{
    network_close(task, jail->network);
    jail->network = NULL;
}

/* Returns the socket for the answers, or -1. */
static int send_order(struct task *task, struct jail *jail, enum control_order order,
                      const cJSON *arguments, int64_t deadline)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    struct control_message message = {(int32_t)order, 2, {ends[1], control_pack(arguments)}};
    int result;
    do
        result = control_send(jail->control, &message);
    while (result == -EAGAIN && clock_ms() < deadline &&
           task_sleep(task, FULL_QUEUE_PAUSE_MS) == 0);
    control_close_fds(&message);
    if (result < 0)
        file_close(&ends[0]);
    return ends[0];
}

int jail_order(struct task *task, struct jail *jail, enum control_order order, cJSON *arguments,
               struct control_message *answer, int *further)
{
    const int64_t deadline = clock_ms() + ORDER_TIMEOUT_MS;
    int answers = send_order(task, jail, order, arguments, deadline);
    cJSON_Delete(arguments);
    struct control_message first = {0};
    const bool answered = answers >= 0 && receive(task, answers, deadline, &first) == 0;
    const int result = answered ? first.number : -ECONNRESET;
    if (result < 0 || !answer)
        control_close_fds(&first);
    if (answer)
        *answer = first;
    if (result >= 0 && further)
        *further = answers;
    else
        file_close(&answers);
    return result;
}
