#include "client/link/stream_dial.h"

#include "client/link/install.h"
#include "client/link/stream_pipe.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/exec_stream.h"
#include "client/sandbox/gate.h"
#include "core/base/path.h"

/* What the service runs, for an image that has no shell to ask. */
#define USUAL_MACHINE "x86_64"

enum {
    FIRST_STARTS = 5,
    FIRST_PAUSE_MS = 200,
    MUTE = -ENOMSG, /* it is installed, and its streams bring no hello */
};

struct attempt {
    struct sandbox *sandbox;
    const struct access *access;
    struct guest_binary binary;
    struct dialled *dialled;
    char *environment[3];
    bool has_run; /* in this sandbox, at any time */
};

/* Whether the way to the sandbox failed, so that another folder would do no better. */
static bool is_passing(int code)
{
    return sandbox_is_trouble(code) || code == -ECONNRESET || code == EXEC_STREAM_REFUSED;
}

static int start(struct task *task, const struct attempt *attempt, char *path, struct error *error)
{
    char *const argv[] = {path, "link", NULL};
    const struct exec_start start = {
        .argv = argv, .environment = attempt->environment, .tty = true, .rows = 24, .columns = 80};
    const int result = stream_pipe_open(task, attempt->sandbox, attempt->access, &start,
                                        &attempt->dialled->pipe, error);
    return result < 0 ? result : dial_await_hello(task, attempt->sandbox, attempt->dialled, error);
}

/* For a guest that has run here before, a stream without a hello is only an outage. */
static bool is_mute(const struct attempt *attempt, int code)
{
    return code == -EREMOTEIO || (!attempt->has_run && (code == -ECONNRESET || code == -ETIMEDOUT));
}

/*
 * A stream that opens and then only closes, fails or stays silent may be a new sandbox's, which is
 * not ready. If it goes on so, and the guest has never run here, it never will.
 */
static int start_installed(struct task *task, const struct attempt *attempt, char *path,
                           struct error *error)
{
    const int64_t deadline = clock_ms() + sandbox_settings(attempt->sandbox)->timeout_ms;
    for (int starts = 1;; starts++) {
        const int result = start(task, attempt, path, error);
        if (!is_mute(attempt, result))
            return result;
        if (starts == FIRST_STARTS || clock_ms() >= deadline)
            return MUTE;
        if (task_sleep(task, FIRST_PAUSE_MS << (starts - 1)) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

static int check_present(struct task *task, const struct attempt *attempt, const char *path,
                         struct error *error)
{
    struct endpoints_entry entry = {0};
    int result = endpoints_stat(task, attempt->sandbox, attempt->access, path, &entry, error);
    if (result == 0 && entry.size != attempt->binary.content.length)
        result = error_set(error, ENOENT, "the guest there is incomplete");
    endpoints_entry_free(&entry);
    return result;
}

/* A service may answer a missing program by just closing the socket, so that is looked into. */
static int start_known(struct task *task, const struct attempt *attempt, char *path,
                       struct error *error)
{
    const int result = start(task, attempt, path, error);
    if (result == -ECONNRESET && check_present(task, attempt, path, NULL) == -ENOENT)
        return -ENOENT;
    return result;
}

static int start_in(struct task *task, const struct attempt *attempt, const char *folder,
                    struct error *error)
{
    char *path = path_join(folder, attempt->binary.name);
    int result = check_present(task, attempt, path, error);
    const bool is_present = result == 0;
    if (is_present)
        result = start(task, attempt, path, error);
    if (result < 0 && (!is_passing(result) || (is_present && is_mute(attempt, result)))) {
        result =
            install_guest(task, attempt->sandbox, attempt->access, &attempt->binary, folder, error);
        /* The stat was answered, so the way is open. A full disk may well show as a 5xx. */
        if (result == SANDBOX_UNSURE)
            result = DIAL_NO_GUEST;
        if (result == 0)
            result = start_installed(task, attempt, path, error);
    }
    if (result == 0)
        install_remember(attempt->sandbox, path);
    free(path);
    return result;
}

/* Every failure may have come from a suspend or an outage that began meanwhile. */
static int conclude(struct task *task, struct sandbox *sandbox, const struct error *first,
                    struct error *error)
{
    const int result = gate_look(task, sandbox, error);
    if (result < 0)
        return result;
    if (sandbox_state(sandbox) != SANDBOX_RUNNING)
        return error_set(error, ECONNRESET, "%s stopped running", sandbox_title(sandbox));
    return error_set(error, DIAL_NO_GUEST, "%s", first->text);
}

static int start_anywhere(struct task *task, const struct attempt *attempt,
                          const struct facts *facts, struct error *error)
{
    struct strings folders = {0};
    install_folders(attempt->sandbox, facts, &folders);
    struct error first = {0};
    struct error latest = {0};
    int result = -ENOENT;
    for (size_t i = 0; i < folders.count; i++) {
        result = start_in(task, attempt, folders.items[i], &latest);
        if (result == 0 || is_passing(result))
            break;
        if (i == 0)
            error_format(&first, result, "it cannot be %s in %s or elsewhere: %s",
                         result == -ENODATA || result == -EREMOTEIO || result == MUTE ? "run"
                                                                                      : "installed",
                         folders.items[i], latest.text);
        if (result == DIAL_NO_GUEST || result == MUTE)
            break;
    }
    strings_free(&folders);
    if (result == 0)
        return 0;
    return is_passing(result) ? error_set(error, result, "%s", latest.text)
                              : conclude(task, attempt->sandbox, &first, error);
}

static int start_somehow(struct task *task, struct attempt *attempt, const struct facts *facts,
                         struct error *error)
{
    char *known = install_recall(attempt->sandbox, &attempt->binary);
    attempt->has_run = known != NULL;
    const int result = known ? start_known(task, attempt, known, error) : -ENOENT;
    free(known);
    if (result == 0 || is_passing(result) || attempt->access->intent == ACCESS_PRESUMES)
        return result;
    return start_anywhere(task, attempt, facts, error);
}

int stream_dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    const struct facts *facts = NULL;
    struct attempt attempt = {.sandbox = sandbox, .access = access, .dialled = dialled};
    attempt.environment[0] = mem_format(SANDBOX_VARIABLE "=%s", sandbox_id(sandbox));
    int result = facts_get(task, sandbox, access, &facts, error);
    /* The guest and the endpoints' shell calls must agree on where the user's records are. */
    if (result == 0 && facts->home[0] != '\0')
        attempt.environment[1] = mem_format("HOME=%s", facts->home);
    if (result == 0)
        result = guest_binary_load(facts->machine[0] ? facts->machine : USUAL_MACHINE,
                                   &attempt.binary, error);
    if (result == 0)
        result = start_somehow(task, &attempt, facts, error);
    guest_binary_free(&attempt.binary);
    free(attempt.environment[0]);
    free(attempt.environment[1]);
    return result == EXEC_STREAM_REFUSED ? DIAL_NO_GUEST : result;
}
