#include "cli/mount/terminal_watch.h"
#include "cli/output.h"
#include "cli/term/target.h"
#include "cli/term/term.h"
#include "fs/control/control.h"
#include "mux/mux.h"

static int create(struct task *task, struct target *target, char *const *command,
                  struct error *error)
{
    int history_lines = 0;
    int result = terminal_history_setting(sandbox_client(target->sandbox), &history_lines, error);
    if (result < 0)
        return result;
    const struct terminal_options options = {
        .opening = TERMINAL_CREATE,
        .command = (const char *const *)command,
        .history_lines = history_lines,
    };
    return target_open(task, target, options, error);
}

static void explain_sleep(const struct sandbox *sandbox)
{
    output_notice(MUX_AWAKE_ADVICE, sandbox_title(sandbox));
}

int term_start_program(struct task *task, struct sandbox *sandbox, char *const *command,
                       struct error *error)
{
    struct target target = {.sandbox = sandbox};
    int result = create(task, &target, command, error);
    if (result == 0) {
        output_notice("the program runs in a terminal: `easel attach %s:%s` shows it",
                      sandbox_title(sandbox), terminal_status(target.terminal)->name);
        explain_sleep(sandbox);
    }
    target_close(task, &target);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct target target = {0};
    int result = target_find(task, call, false, &target, error);
    const bool was_watched = result == 0 && terminal_watch_is_needed(target.sandbox);
    if (result == 0)
        result = create(task, &target, call->program.items, error);
    if (result == 0) {
        output_line("%s:%s", sandbox_title(target.sandbox), terminal_status(target.terminal)->name);
        if (call->program.count > 0)
            explain_sleep(target.sandbox);
    }
    target_close(task, &target);
    if (result == 0 && !was_watched)
        control_refresh(task, sandbox_provider(target.sandbox));
    return result;
}

const struct command command_term_new = {
    .name = "new",
    .operands = "NAME[:TERM] [-- CMD...]",
    .summary = "Start a program, or a shell, in a new terminal, and print its NAME:TERM",
    .details = "Without TERM it gets the lowest free number. It is 80 columns by 24 rows until\n"
               "a screen attaches.",
    .least_operands = 1,
    .most_operands = 1,
    .takes_program = true,
    .run = run,
};
