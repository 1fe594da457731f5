#include "cli/context.h"
#include "cli/output.h"
#include "cli/run/interactive.h"
#include "client/base/variables.h"
#include "client/run/run.h"
#include "core/base/path.h"

#include <unistd.h>

static int check_usage(struct invocation *call, const struct strings *variables,
                       int64_t *timeout_ms, struct error *error)
{
    if (call->program.count == 0 || call->program.items[0][0] == '\0')
        return invocation_misuse(call, error, "no command to run: put one after --");
    if (invocation_has(call, "tty") && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
        return error_set(error, ENOTTY, "-t needs a terminal: leave it out in a pipe");
    for (size_t i = 0; i < variables->count; i++) {
        struct error why;
        if (variables_check(variables->items[i], &why) < 0)
            return invocation_misuse(call, error, "--env: %s", why.text);
    }
    const int result = invocation_duration(call, "timeout", timeout_ms, error);
    if (result == 0 && invocation_has(call, "timeout") && *timeout_ms == 0)
        return invocation_misuse(call, error, "--timeout must be above 0; leave it out for none");
    return result;
}

static int run_exec(struct task *task, struct invocation *call, struct error *error)
{
    struct strings variables = {0};
    invocation_values(call, "env", &variables);
    struct run_request request = {.arguments = &call->program, .variables = &variables};
    const char *typed = invocation_value(call, "cwd");
    struct sandbox *sandbox = NULL;
    char *directory = NULL;
    int status = 0;
    int result = check_usage(call, &variables, &request.timeout_ms, error);
    if (result == 0)
        result = context_sandbox_for(task, call, CONTEXT_USING, invocation_operand(call, 0),
                                     &sandbox, error);
    if (result == 0 && typed)
        result = path_from_user(sandbox_settings(sandbox)->root, typed, &directory, error);
    if (result == 0) {
        request.directory = directory ? directory : "";
        result = invocation_has(call, "tty")
                     ? interactive_run(task, sandbox, &request, &status, error)
                     : run_command(task, sandbox, &request, &status, error);
    }
    free(directory);
    strings_free(&variables);
    if (result != RUN_TIMED_OUT)
        return result < 0 ? result : status;
    output_notice("%s", error->text);
    return STATUS_TIMED_OUT;
}

const struct command command_exec = {
    .name = "exec",
    .operands = "NAME -- CMD...",
    .summary = "Run a command in a sandbox",
    .details = "Input, output and signals are passed on, and no shell reads the arguments.\n"
               "A terminal gets only text, colour and cursor movement; a pipe gets every byte.\n"
               "Exits with the command's status; 124 if it ran out of time; 125 if easel failed.",
    .options =
        (const struct command_option[]){
            {"tty", NULL, "give it a terminal, for an interactive program", 't'},
            {"timeout", "DURATION", "kill the command and its children after this long", 0},
            {"env", "K=V", "set a variable for the command; may be repeated", 0},
            {"cwd", "DIR", "run in this directory under the sandbox's root", 0},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .takes_program = true,
    .failure_status = STATUS_EASEL_FAILED,
    .run = run_exec,
};
