#include "guest/terminals/daemon.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/unix_socket.h"
#include "core/task/io.h"
#include "core/task/lock.h"
#include "core/task/signals.h"
#include "guest/processes.h"
#include "guest/terminals/connection.h"
#include "guest/terminals/hosted.h"
#include "guest/work.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LINGER_MS = 10000,
    OLD_DAEMON_RETRY_MS = LINGER_MS + 2000, /* being asked keeps it from leaving */
    OFFER_MS = 5 * 60 * 1000,
};

struct claim {
    int lock;
    int listener;
};

struct start {
    struct claim claim;
    struct daemon daemon;
    struct task *first;
};

/* EAGAIN if another daemon has these names. */
static int claim_names(const char *runtime_dir, const char *lock_name, const char *socket_name,
                       struct claim *claim, struct error *error)
{
    char *lock = path_join(runtime_dir, lock_name);
    char *socket = path_join(runtime_dir, socket_name);
    int result = lock_try(lock, &claim->lock, error);
    if (result == 0 && (result = unix_socket_listen(socket, &claim->listener, error)) < 0)
        file_close(&claim->lock);
    free(lock);
    free(socket);
    return result;
}

static void accept_at(struct task *task, struct daemon *daemon, const struct claim *claim)
{
    struct io *listener = io_adopt(task_loop(task), claim->listener);
    for (int fd = -1; io_accept_retrying(task, listener, &fd);)
        connection_start(daemon, io_adopt(task_loop(task), fd));
    io_close(listener);
}

static void accept_clients(struct task *task, void *argument)
{
    struct start *start = argument;
    accept_at(task, &start->daemon, &start->claim);
}

static void succeed_old_daemon(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    struct claim claim;
    while (claim_names(daemon->runtime_dir, DAEMON_FIRST_LOCK, DAEMON_FIRST_SOCKET, &claim, NULL) <
           0) {
        old_daemon_follow(task, daemon);
        if (task_sleep(task, OLD_DAEMON_RETRY_MS) < 0)
            return;
    }
    old_daemon_note_heard(&daemon->old_daemon);
    accept_at(task, daemon, &claim);
}

static void expire_offers(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    int result = 0;
    while (result != -ECANCELED) {
        result = condition_wait(task, &daemon->offered,
                                daemon->offer.id ? clock_ms() + OFFER_MS : CLOCK_NEVER);
        if (result == -ETIMEDOUT)
            connection_withdraw_offer(daemon, daemon->offer.id);
    }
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
    processes_excuse_none(daemon->runtime_dir);
    daemon->work = work_open(daemon->runtime_dir);
    daemon->tasks = task_group_new(task_loop(task));
    task_group_spawn(daemon->tasks, follow_signals, start);
    task_group_spawn(daemon->tasks, accept_clients, start);
    task_group_spawn(daemon->tasks, succeed_old_daemon, daemon);
    task_group_spawn(daemon->tasks, expire_offers, daemon);
    int result = 0;
    while (result == 0 || (result == -ETIMEDOUT && !is_empty(daemon))) {
        int64_t deadline = is_empty(daemon) ? clock_ms() + LINGER_MS : CLOCK_NEVER;
        result = condition_wait(task, &daemon->one_left, deadline);
    }
    task_group_close(task, daemon->tasks);
    work_close(daemon->work);
    return 0;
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
    struct start start = {.daemon.runtime_dir = argv[1]};
    struct error error;
    int result = claim_names(argv[1], DAEMON_LOCK, DAEMON_SOCKET, &start.claim, &error);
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
