#include "guest/history/daemon.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/unix_socket.h"
#include "core/files/messages.h"
#include "core/task/lock.h"
#include "core/task/signals.h"
#include "core/term/status.h"
#include "guest/history/answer.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { HEAD_START_MS = 100, SMALL_TREE = 2000, LOOK_MS = 2, APOLOGY_MS = 5000 };

struct daemon {
    const char *store;
    const char *root;
    char *socket;
    int listener;
    int starter; /* closing it lets the starter go on */
    struct task *first;
    struct task_group *tasks;
    struct recorder recorder;
    struct error failure; /* set if the recorder could not be opened */
};

struct visitor {
    struct daemon *daemon;
    struct recorder *recorder;
    struct ipc ipc;
    struct claim claims[IPC_CLAIM_PATHS];
    size_t claim_count;
    uint64_t turn;
};

static void scan_claimed(const struct visitor *visitor)
{
    if (visitor->claim_count == 0 || !recorder_listen(visitor->recorder))
        return;
    for (size_t i = 0; i < visitor->claim_count; i++)
        scan_path(&visitor->recorder->scan, visitor->claims[i].path,
                  visitor->claims[i].kind == IPC_CLAIM_DEEP);
}

static void release(struct visitor *visitor)
{
    scan_claimed(visitor);
    for (size_t i = 0; i < visitor->claim_count; i++) {
        list_remove(&visitor->recorder->authors.claims, &visitor->claims[i].link);
        free(visitor->claims[i].path);
    }
    visitor->claim_count = 0;
}

/* Past the deadline the user's change may have been made, and must not pass for another's. */
static void claim(struct visitor *visitor, struct unpack *in)
{
    release(visitor);
    const int64_t deadline = unpack_signed(in);
    const enum ipc_claim kind = (enum ipc_claim)unpack_at_most(in, IPC_CLAIM_REMOVAL);
    while (in->left > 0 && !in->failed && visitor->claim_count < IPC_CLAIM_PATHS) {
        char *path = message_unpack_path(in);
        if (*path)
            visitor->claims[visitor->claim_count++] = (struct claim){.path = path, .kind = kind};
        else
            free(path);
    }
    const bool is_late = clock_ms() >= deadline;
    if (!is_late)
        scan_claimed(visitor);
    for (size_t i = 0; i < visitor->claim_count; i++)
        authors_claim(&visitor->recorder->authors, &visitor->claims[i], is_late);
}

static void begin_turn(struct visitor *visitor, struct unpack *in)
{
    char *terminal = unpack_text(in, TERM_NAME_MAX);
    const int64_t began = unpack_signed(in);
    if (!visitor->turn && term_name_is_valid(terminal))
        visitor->turn = authors_begin_turn(&visitor->recorder->authors, terminal, began);
    free(terminal);
    recorder_listen(visitor->recorder);
    recorder_hurry(visitor->recorder);
}

static void end_turn(const struct visitor *visitor)
{
    recorder_listen(visitor->recorder);
    authors_end_turn(&visitor->recorder->authors, visitor->turn, clock_ms());
    recorder_hurry(visitor->recorder);
}

static void take_note(struct task *task, struct visitor *visitor, struct unpack *in)
{
    const uint64_t note = unpack_number(in);
    const struct error *failure = &visitor->daemon->failure;
    if (note == IPC_STOP)
        task_cancel(visitor->daemon->first);
    else if (failure->code && note == IPC_ASK)
        answer_end(task, &visitor->ipc, -ENOTSUP, failure);
    else if (failure->code)
        buf_truncate(&visitor->ipc.draft, 0);
    else if (note == IPC_ASK)
        answer_request(task, visitor->recorder, &visitor->ipc);
    else if (note == IPC_TURN)
        begin_turn(visitor, in);
    else if (note == IPC_CLAIM)
        claim(visitor, in);
    else if (note == IPC_RELEASE)
        release(visitor);
    else if (note == IPC_SPACE)
        recorder_give_way(visitor->recorder, unpack_at_most(in, INT64_MAX));
    if (note <= IPC_SPACE) {
        ipc_put(&visitor->ipc);
        ipc_flush(task, &visitor->ipc, CLOCK_NEVER);
    }
    /* The rest of a request that was refused is not notes. */
    while (note == IPC_ASK && ipc_receive(task, &visitor->ipc, CLOCK_NEVER, in) == 0)
        continue;
}

static void serve_visitor(struct task *task, void *argument)
{
    struct visitor *visitor = argument;
    struct unpack in;
    while (ipc_receive(task, &visitor->ipc, CLOCK_NEVER, &in) == 0)
        take_note(task, visitor, &in);
    release(visitor);
    if (visitor->turn)
        end_turn(visitor);
    ipc_close(&visitor->ipc);
    free(visitor);
}

static void accept_visitors(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    struct io *listener = io_adopt(task_loop(task), daemon->listener);
    for (int fd = -1; io_accept_retrying(task, listener, &fd);) {
        struct visitor *visitor = MEM_NEW(struct visitor);
        *visitor = (struct visitor){.daemon = daemon,
                                    .recorder = &daemon->recorder,
                                    .ipc.io = io_adopt(task_loop(task), fd)};
        task_group_spawn(daemon->tasks, serve_visitor, visitor);
    }
    io_close(listener);
}

static void await_signal(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    struct signals *signals = signals_open(task_loop(task), (const int[]){SIGTERM, 0});
    if (signals_wait(task, signals, CLOCK_NEVER, &(int){0}) == 0)
        task_cancel(daemon->first);
    signals_close(signals);
}

/* No command waits for the baseline of a tree that is too large to be done in a moment. */
static void release_starter(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    const struct recorder *recorder = &daemon->recorder;
    const int64_t deadline = clock_ms() + HEAD_START_MS;
    while (recorder->is_passing && map_count(recorder->ledger.baseline.by_path) < SMALL_TREE &&
           clock_ms() < deadline && task_sleep(task, LOOK_MS) == 0)
        continue;
    file_close(&daemon->starter);
}

/* One that cannot record stays for a moment, to say why. */
static int run(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    daemon->first = task;
    const int result =
        recorder_open(&daemon->recorder, daemon->store, daemon->root, &daemon->failure);
    daemon->tasks = task_group_new(task_loop(task));
    task_group_spawn(daemon->tasks, accept_visitors, daemon);
    task_group_spawn(daemon->tasks, await_signal, daemon);
    task_group_spawn(daemon->tasks, release_starter, daemon);
    if (result == 0) {
        recorder_run(task, &daemon->recorder);
    } else {
        error_format_prefix(&daemon->failure, result, "the history is off");
        task_sleep(task, APOLOGY_MS);
    }
    if (result < 0 || task_is_cancelled(task))
        unlink(daemon->socket);
    task_group_close(task, daemon->tasks);
    if (result == 0)
        recorder_close(&daemon->recorder);
    return 0;
}

/* EAGAIN if another has this root. The lock lasts as long as the process. */
static int claim_root(struct daemon *daemon)
{
    char *folder = ipc_folder(daemon->store, daemon->root);
    char *lock = path_join(folder, IPC_LOCK);
    daemon->socket = path_join(folder, IPC_SOCKET);
    int result = file_make_directories(folder, NULL);
    if (result == 0)
        result = lock_try(lock, &(int){0}, NULL);
    if (result == 0)
        result = unix_socket_listen(daemon->socket, &daemon->listener, NULL);
    free(lock);
    free(folder);
    return result;
}

/* Leaves nothing that ties the recorder to whoever started it. */
static void detach(void)
{
    signal(SIGHUP, SIG_IGN);
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    close_range(STDERR_FILENO + 1, ~0U, 0);
}

int history_main(int argc, char **argv)
{
    if (argc != 3 || argv[1][0] != '/' || argv[2][0] != '/') {
        fputs("easel-guest history takes the absolute paths of the store and the root\n", stderr);
        return 2;
    }
    detach();
    struct daemon daemon = {.store = argv[1], .root = argv[2]};
    int ends[2] = {-1, -1};
    const bool is_ready = claim_root(&daemon) == 0 && chdir("/") == 0 && pipe(ends) == 0;
    const pid_t child = is_ready ? fork() : -1;
    if (child == 0) {
        daemon.starter = ends[1];
        task_main(run, &daemon);
    } else if (child > 0) {
        close(ends[1]);
        poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, HEAD_START_MS);
    }
    free(daemon.socket);
    return child < 0;
}
