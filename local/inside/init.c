#include "local/inside/init.h"

#include "core/base/mem.h"
#include "local/common/control.h"
#include "local/common/json.h"
#include "local/inside/etc.h"
#include "local/inside/files.h"
#include "local/inside/freeze.h"
#include "local/inside/root.h"
#include "local/inside/spawn.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A spawned process whose exit the host waits for. */
struct child {
    struct child *next;
    pid_t pid;
    int answers;
};

struct init {
    struct child *children;
    struct freeze *freeze;
};

static _Noreturn void fail(const char *what, int code)
{
    fprintf(stderr, "cannot %s: %s\n", what, strerror(code));
    _exit(1);
}

static struct child **find_child(struct init *init, pid_t pid)
{
    struct child **link = &init->children;
    while (*link && (*link)->pid != pid)
        link = &(*link)->next;
    return link;
}

static void reap(struct init *init, int signals)
{
    struct signalfd_siginfo delivered;
    while (read(signals, &delivered, sizeof delivered) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child **link = find_child(init, pid);
        struct child *child = *link;
        if (!child)
            continue;
        int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        (void)control_send(child->answers, &(struct control_message){.number = code});
        close(child->answers);
        *link = child->next;
        free(child);
    }
}

static int signal_child(struct init *init, const cJSON *arguments)
{
    pid_t pid = json_integer(arguments, "pid", 0);
    int number = json_integer(arguments, "signal", 0);
    if (!*find_child(init, pid))
        return -ESRCH;
    return kill(-pid, number) < 0 ? -errno : 0;
}

static int set_frozen(struct init *init, bool frozen)
{
    if (frozen && !init->freeze)
        init->freeze = freeze_all();
    if (!frozen && init->freeze) {
        freeze_thaw(init->freeze);
        init->freeze = NULL;
    }
    return 0;
}

/* A socket stays in the network that it was made in, whoever holds it. */
static int listen_for_proxy(struct control_message *answer)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(CONTROL_PROXY_PORT),
        .sin_addr = {inet_addr(CONTROL_PROXY_ADDRESS)},
    };
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    answer->fds[answer->fd_count++] = fd;
    if (bind(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return listen(fd, SOMAXCONN) < 0 ? -errno : 0;
}

static int carry_out(struct init *init, enum control_order order, const cJSON *arguments,
                     struct control_message *answer)
{
    switch (order) {
    case CONTROL_SPAWN:
        return spawn_program(arguments, answer);
    case CONTROL_SIGNAL:
        return signal_child(init, arguments);
    case CONTROL_FREEZE:
    case CONTROL_THAW:
        return set_frozen(init, order == CONTROL_FREEZE);
    case CONTROL_LISTEN:
        return listen_for_proxy(answer);
    case CONTROL_READ:
        return files_read(arguments, answer);
    case CONTROL_WRITE:
        return files_write(arguments, answer);
    case CONTROL_STAT:
        return files_stat(arguments, answer);
    case CONTROL_LIST:
        return files_list(arguments, answer);
    case CONTROL_MKDIR:
        return files_mkdir(arguments, answer);
    case CONTROL_DELETE:
        return files_delete(arguments, answer);
    }
    return -ENOSYS;
}

static void take_order(struct init *init)
{
    struct control_message order;
    int result = control_receive(STDIN_FILENO, &order);
    if (result == -EAGAIN)
        return;
    if (result < 0)
        _exit(0);
    cJSON *arguments = order.fd_count == 2 ? control_unpack(order.fds[1]) : NULL;
    if (arguments) {
        struct control_message answer = {0};
        answer.number = carry_out(init, (enum control_order)order.number, arguments, &answer);
        (void)control_send(order.fds[0], &answer);
        control_close_fds(&answer);
        if (order.number == CONTROL_SPAWN && answer.number > 0) {
            struct child *child = MEM_NEW(struct child);
            *child = (struct child){init->children, answer.number, order.fds[0]};
            init->children = child;
            order.fds[0] = order.fds[--order.fd_count];
        }
    }
    cJSON_Delete(arguments);
    control_close_fds(&order);
}

static void say_hello(void)
{
    const int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    struct control_message hello = {.fd_count = 1, .fds = {self}};
    /* The sandbox's programs run as the same user; this keeps them from our memory and socket. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        fail("protect init", errno);
    int result = control_send(STDIN_FILENO, &hello);
    if (result < 0)
        fail("reach the host (Linux 5.9 or later is needed)", -result);
    control_close_fds(&hello);
}

_Noreturn void init_run(enum view view)
{
    if (getpid() != 1)
        fail("run init outside a sandbox", EPERM);
    closefrom(STDERR_FILENO + 1);
    umask(022);
    /* No namespace covers the session keyring, which would otherwise be the user's own. */
    (void)syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    int result = view == VIEW_MACHINE ? 0 : root_enter(view);
    if (result < 0)
        fail("enter the image", -result);
    if ((result = etc_populate(view)) < 0)
        fail("write /etc", -result);
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    sigprocmask(SIG_BLOCK, &exits, NULL);
    int signals = signalfd(-1, &exits, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        fail("watch processes", errno);
    say_hello();

    struct init init = {0};
    for (;;) {
        struct pollfd ready[] = {{STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}};
        (void)poll(ready, 2, -1);
        if (ready[1].revents)
            reap(&init, signals);
        if (ready[0].revents)
            take_order(&init);
    }
}
