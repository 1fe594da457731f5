#include "client/providers/command/command.h"

#include "client/link/bootstrap.h"
#include "client/providers/single.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "core/base/file.h"
#include "core/link/program_pipe.h"

#include <string.h>
#include <unistd.h>

#define FAILED_FILE "failed" /* there while the last attempt, of any process, has failed */

/* Servers ban an address that keeps failing to log in. */
enum { LOCKED_OUT_MS = 30000 };

struct command_settings {
    char *command;
};

static const char *command_of(const struct provider_settings *settings)
{
    return ((const struct command_settings *)settings->own)->command;
}

static int finish_settings(struct provider_settings *settings, struct error *error)
{
    return keys_require(command_of(settings), "command", error);
}

static char *address(const struct provider_settings *settings)
{
    return mem_string(command_of(settings));
}

struct lockout {
    struct error refusal;
    int64_t until;
};

static void *open_lockout(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(struct lockout);
}

/* Listing must not run the command: that could take long, or ask for a second factor. */
static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    (void)task, (void)error;
    char *path = provider_path(provider, PLACE_RUNTIME, FAILED_FILE);
    single_describe(provider, access(path, F_OK) != 0, reports_add(reports));
    free(path);
    return 0;
}

static void note_outcome(struct task *task, struct sandbox *sandbox, bool succeeded)
{
    char *path = provider_path(sandbox->provider, PLACE_RUNTIME, FAILED_FILE);
    int fd = -1;
    if (succeeded)
        unlink(path);
    else if (provider_make_directory(sandbox->provider, PLACE_RUNTIME, NULL) == 0)
        file_open_private(path, 0, &fd, NULL);
    file_close(&fd);
    free(path);
    gate_look(task, sandbox, NULL);
}

static int start_shell(uv_loop_t *loop, const char *command, struct byte_pipe **pipe,
                       struct error *error)
{
    char *argv[] = {"/bin/sh", "-c", mem_format("%s sh", command), NULL};
    struct strings environment = {0};
    strings_add_all(&environment, environ);
    /* Without a terminal ssh would open a window for its question, which nobody may be there to
     * see. */
    if (!getenv("SSH_ASKPASS_REQUIRE"))
        strings_add(&environment, "SSH_ASKPASS_REQUIRE=never");
    const int result = program_pipe_open(loop, argv, environment.items, pipe, error);
    strings_free(&environment);
    free(argv[2]);
    return result;
}

/* ssh tells a refused login from an outage only by what it prints, which the error quotes. */
static int explain(const struct sandbox *sandbox, struct lockout *lockout, struct error *error)
{
    struct error *cause = &lockout->refusal;
    const bool wants_an_answer =
        strstr(cause->text, "Permission denied (") || strstr(cause->text, "Host key verification");
    lockout->until = wants_an_answer ? clock_ms() + LOCKED_OUT_MS : 0;
    error_format(cause, wants_an_answer ? SANDBOX_NO_ENTRY : SANDBOX_UNREACHABLE, "%s: %.500s; %s",
                 sandbox_title(sandbox), cause->text,
                 wants_an_answer ? "easel answers no prompt, so log in once by hand and use a key"
                                 : "try its command by hand, with 'sh' added");
    return error_from(error, cause);
}

static int dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    static const struct sandbox_part kind = {open_lockout, sandbox_part_free};
    struct lockout *lockout = sandbox_part(sandbox, &kind);
    if (access->intent != ACCESS_WAKES && clock_ms() < lockout->until)
        return error_from(error, &lockout->refusal);
    struct error *cause = &lockout->refusal;
    int result =
        start_shell(task_loop(task), command_of(sandbox_settings(sandbox)), &dialled->pipe, cause);
    if (result == 0)
        result = bootstrap_guest(task, sandbox, dialled, cause);
    if (result < 0)
        dial_hang_up(task, dialled);
    if (result != -ECANCELED)
        note_outcome(task, sandbox, result == 0);
    if (result == -ECANCELED || result == DIAL_NO_GUEST)
        return error_set(error, result, "%s", cause->text);
    return result < 0 ? explain(sandbox, lockout, error) : 0;
}

const struct provider_kind command_kind = {
    .type = {.name = "command",
             .keys =
                 (const struct key[]){
                     OWN_KEY("command", form_text, struct command_settings, command), {0}},
             .own_size = sizeof(struct command_settings),
             .finish = finish_settings},
    .traits = SINGLE_TRAITS,
    .address = address,
    .list = list,
    .look = single_look,
    .dial = dial,
};
