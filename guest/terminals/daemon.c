#include "guest/terminals/daemon.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/unix_socket.h"
#include "core/task/io.h"
#include "core/task/lock.h"
#include "core/task/signals.h"
#include "guest/terminals/connection.h"
#include "guest/terminals/hosted.h"
#include "guest/work.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { LINGER_MS = 10000, ACCEPT_RETRY_MS = 200 };

struct start {
    const char *runtime_dir;
    int lock;
    int listener;
    struct daemon daemon;
    struct task *first;
};

static void accept_clients(struct task *task, void *argument)
{
    struct start *start = argument;
    struct io *listener = io_adopt(task_loop(task), start->listener);
    while (!task_is_cancelled(task)) {
        int fd = -1;
        if (io_accept(task, listener, &fd, NULL) == 0)
            connection_start(&start->daemon, io_adopt(task_loop(task), fd));
        else
            task_sleep(task, ACCEPT_RETRY_MS); /* out of descriptors: the terminals live on */
    }
    io_close(listener);
}

static void follow_signals(struct task *task, void *argument)
{
    struct start *start = argument;
    struct signals *signals = signals_open(task_loop(task), (const int[]){SIGCHLD, SIGTERM, 0});
    int number = 0;
    while (signals_wait(task, signals, CLOCK_NEVER, &number) == 0) {
        if (number == SIGTERM)
            task_cancel(start->first);
        LIST_EACH (hosted, &start->daemon.terminals, struct hosted, link)
            hosted_reap(hosted);
    }
    signals_close(signals);
}

static bool is_empty(const struct daemon *daemon)
{
    return daemon->terminals.count == 0 && daemon->connection_count == 0;
}

static int run(struct task *task, void *argument)
{
    struct start *start = argument;
    struct daemon *daemon = &start->daemon;
    start->first = task;
    daemon->loop = task_loop(task);
    daemon->epoch = random_u64() | 1;
    daemon->roster_version = 1;
    daemon->work = work_open(start->runtime_dir);
    daemon->tasks = task_group_new(task_loop(task));
    task_group_spawn(daemon->tasks, follow_signals, start);
    task_group_spawn(daemon->tasks, accept_clients, start);
    int result = 0;
    while (result == 0 || (result == -ETIMEDOUT && !is_empty(daemon))) {
        int64_t deadline = is_empty(daemon) ? clock_ms() + LINGER_MS : CLOCK_NEVER;
        result = condition_wait(task, &daemon->emptier, deadline);
    }
    task_group_close(task, daemon->tasks);
    work_close(daemon->work);
    return 0;
}

static int claim(struct start *start, struct error *error)
{
    char *lock = mem_format("%s/" DAEMON_LOCK, start->runtime_dir);
    char *socket = mem_format("%s/" DAEMON_SOCKET, start->runtime_dir);
    int result = lock_try(lock, &start->lock, error);
    if (result == 0)
        result = unix_socket_listen(socket, &start->listener, error);
    free(lock);
    free(socket);
    return result;
}

/* Leaves nothing that ties the daemon to the link that started it. */
static void detach(void)
{
    setsid();
    signal(SIGHUP, SIG_IGN);
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
}

int terminals_main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] != '/') {
        fputs("easel-guest terminals takes the absolute path of its runtime folder\n", stderr);
        return 2;
    }
    struct start start = {.runtime_dir = argv[1]};
    struct error error;
    int result = claim(&start, &error);
    if (result == -EAGAIN)
        return 0;
    pid_t child = -1;
    if (result == 0 && (chdir("/") < 0 || (child = fork()) < 0))
        result = error_errno(&error, "cannot start a process");
    if (result < 0) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    if (child > 0)
        return 0;
    detach();
    return task_main(run, &start);
}
