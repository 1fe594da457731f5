#include "client/link/share/ask.h"

#include "client/link/share/address.h"
#include "client/link/share/message.h"
#include "client/link/share/upstream.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/kind.h"
#include "client/sandbox/news.h"
#include "client/sandbox/shared_report.h"
#include "core/base/file.h"
#include "core/base/session.h"
#include "core/base/unix_socket.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_MS = WIRE_SILENCE_MS, /* a process that takes longer is stopped, and is replaced */
    ATTEMPTS = 3,
    ALONE_MS = 60000, /* after those have failed */
};

struct asking {
    struct provider *provider;
    struct sandbox *sandbox; /* NULL for SHARE_PRECONNECT */
    char *address;
    struct share_talk talk;
};

/* Through a shell, so that it is nobody's child. It keeps no stream or directory of ours. */
static int spawn(const struct asking *asking, int listener)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return -ENOENT;
    char *provider = mem_string(provider_name(asking->provider));
    char *const argv[] = {"sh",          "-c",     "\"$@\" &",      "sh", program,
                          SHARE_COMMAND, provider, asking->address, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, listener, SHARE_LISTENER_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, SHARE_LISTENER_FD + 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    const pid_t shell = session_start("/bin/sh", argv, environ, &actions);
    posix_spawn_file_actions_destroy(&actions);
    while (shell > 0 && waitpid(shell, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(provider);
    free(program);
    return shell < 0 ? shell : 0;
}

/* The socket is made here, so that nobody has to wait for the process to listen. */
static int start_and_connect(struct task *task, const struct asking *asking, int *fd)
{
    int lock = -1;
    int listener = -1;
    int result = share_lock_address(task, asking->address, &lock);
    if (result == 0 && unix_socket_connect(asking->address, fd, NULL) < 0) {
        result = unix_socket_listen(asking->address, &listener, NULL);
        if (result == 0)
            result = spawn(asking, listener);
        if (result == 0)
            result = unix_socket_connect(asking->address, fd, NULL);
    }
    file_close(&listener);
    file_close(&lock);
    return result;
}

static int connect_to(struct task *task, struct asking *asking, bool may_start)
{
    int fd = -1;
    int result = unix_socket_connect(asking->address, &fd, NULL);
    if (result < 0 && may_start)
        result = start_and_connect(task, asking, &fd);
    if (result == 0)
        asking->talk.pipe = byte_pipe_from_socket(task_loop(task), fd);
    return result;
}

/* Returns SHARE_UP or SHARE_DOWN. */
static int ask(struct task *task, struct asking *asking, bool may_start)
{
    struct share_talk *talk = &asking->talk;
    int result = connect_to(task, asking, may_start);
    if (result < 0)
        return result;
    pack_text(&talk->draft, sandbox_id(asking->sandbox));
    const uint64_t socket = share_socket_at(asking->address);
    const int64_t deadline = clock_ms() + ANSWER_MS;
    struct unpack in;
    result = share_send(task, talk, SHARE_ASK, deadline);
    if (result == 0)
        result = share_receive(task, talk, deadline, &in);
    if (result == SHARE_UP)
        shared_report_take(asking->provider, &in);
    if (result == -ETIMEDOUT)
        share_remove_socket(task, asking->address, socket);
    if (result < 0)
        share_hang_up(task, talk);
    return result;
}

static bool is_vouched_for(const struct sandbox *sandbox)
{
    const int64_t heard_at = gate_heard_at(sandbox);
    return heard_at > 0 && clock_ms() - heard_at < UPSTREAM_REPORT_LASTS_MS;
}

static int pass_gate(struct task *task, struct sandbox *sandbox, const struct access *access,
                     bool is_up, struct error *error)
{
    if (!provider_can(sandbox_provider(sandbox), PROVIDER_SUSPEND))
        return 0;
    const int result = is_up && is_vouched_for(sandbox) ? 0 : gate_confirm(task, sandbox, error);
    return result < 0 ? result : gate_pass(task, sandbox, access, error);
}

static int take_outcome(const struct asking *asking, struct unpack *in, struct dialled *dialled,
                        struct error *error)
{
    const int code = (int)unpack_signed(in);
    const enum error_kind kind = (enum error_kind)unpack_number(in);
    char *text = unpack_text(in, ERROR_TEXT_SIZE);
    dialled->machine = unpack_number(in);
    shared_report_take(asking->provider, in);
    const int result = code < 0 ? error_mark(error, error_set(error, code, "%s", text), kind) : 0;
    free(text);
    return result;
}

static int join(struct task *task, struct asking *asking, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    struct share_talk *talk = &asking->talk;
    pack_number(&talk->draft, access->intent == ACCESS_WAKES);
    shared_report_pack(asking->sandbox, &talk->draft);
    int result = share_send(task, talk, SHARE_JOIN, clock_ms() + ANSWER_MS);
    struct unpack in;
    while (result >= 0 && (result = share_receive(task, talk, CLOCK_NEVER, &in)) == SHARE_LOG) {
        char *line = unpack_text(&in, in.left);
        client_log(sandbox_client(asking->sandbox), "%s", line);
        free(line);
    }
    if (result != SHARE_OUTCOME)
        return SHARE_UNAVAILABLE;
    result = take_outcome(asking, &in, dialled, error);
    if (result == 0) {
        dialled->pipe = talk->pipe;
        dialled->is_shared = true;
        talk->pipe = NULL;
    }
    return result;
}

/* Nothing is started for a sandbox that the gate does not let us into. */
static int attempt(struct task *task, struct asking *asking, const struct access *access,
                   struct dialled *dialled, struct error *error)
{
    const int answer = ask(task, asking, false);
    int result = pass_gate(task, asking->sandbox, access, answer == SHARE_UP, error);
    if (result == 0 && answer < 0 && ask(task, asking, true) < 0)
        result = SHARE_UNAVAILABLE;
    if (result == 0)
        result = join(task, asking, access, dialled, error);
    dialled->has_joined = result == 0 && answer == SHARE_UP;
    share_hang_up(task, &asking->talk);
    return result < 0 && task_is_cancelled(task) ? error_set(error, ECANCELED, "interrupted")
                                                 : result;
}

static bool find_address(struct asking *asking)
{
    return share_is_possible(asking->provider) &&
           share_address(asking->provider, &asking->address, NULL) == 0;
}

int share_dial(struct task *task, struct sandbox *sandbox, const struct access *access,
               struct dialled *dialled, struct error *error)
{
    static const struct provider_part kind = {.size = sizeof(int64_t)};
    struct provider *provider = sandbox_provider(sandbox);
    int64_t *alone_until = provider_part(provider, &kind);
    struct asking asking = {.provider = provider, .sandbox = sandbox};
    int result = SHARE_UNAVAILABLE;
    if (clock_ms() < *alone_until || !find_address(&asking))
        return result;
    for (int i = 0; i < ATTEMPTS && result == SHARE_UNAVAILABLE; i++)
        result = attempt(task, &asking, access, dialled, error);
    if (result == SHARE_UNAVAILABLE) {
        client_log(sandbox_client(sandbox), "the link to %s is not shared", sandbox_title(sandbox));
        *alone_until = clock_ms() + ALONE_MS;
    }
    free(asking.address);
    return result;
}

void share_preconnect(struct task *task, struct provider *provider)
{
    struct asking asking = {.provider = provider};
    if (provider_kind(provider)->preconnect && find_address(&asking) &&
        connect_to(task, &asking, true) == 0)
        share_send(task, &asking.talk, SHARE_PRECONNECT, clock_ms() + ANSWER_MS);
    share_hang_up(task, &asking.talk);
    free(asking.address);
}

/* Returns whether a connection is up. If none is, one may be dialled while the name is looked up.
 */
static bool find_or_prepare(struct task *task, struct sandbox *sandbox, bool is_for_use)
{
    struct asking asking = {.provider = sandbox_provider(sandbox), .sandbox = sandbox};
    if (!find_address(&asking))
        return false;
    const bool is_up = ask(task, &asking, false) == SHARE_UP;
    share_hang_up(task, &asking.talk);
    const bool will_dial = !is_up && is_for_use;
    if (will_dial && !(gate_may_presume(sandbox) && facts_are_known(sandbox))) {
        share_preconnect(task, asking.provider);
    } else if (will_dial && connect_to(task, &asking, true) == 0) {
        shared_report_pack(sandbox, &asking.talk.draft);
        share_send(task, &asking.talk, SHARE_PREPARE, clock_ms() + ANSWER_MS);
    }
    share_hang_up(task, &asking.talk);
    free(asking.address);
    return is_up && is_vouched_for(sandbox) && sandbox_state(sandbox) == SANDBOX_RUNNING;
}

int share_find(struct task *task, struct client *client, const char *name, bool is_for_use,
               struct sandbox **sandbox, struct error *error)
{
    struct sandbox *known = NULL;
    /* The second look is at the name that it has now. */
    if (directory_recall(client, name, &known, NULL) == 0 &&
        find_or_prepare(task, known, is_for_use) &&
        directory_recall(client, name, sandbox, NULL) == 0 && *sandbox == known) {
        news_postpone(known);
        return 0;
    }
    return directory_find(task, client, name, sandbox, error);
}
