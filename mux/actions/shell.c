/* Commands that run the user's shell lines on the laptop. */
#include "core/base/text.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/format/scope.h"
#include "mux/layout/pipe.h"

enum { TIMEOUT_MS = 10000, LOGGED_LINES = 100 };

struct run {
    struct display *display;
    struct shell_line line;
    int64_t deadline;
};

static struct scope scope_for(struct ui *ui, const struct action_call *call)
{
    return ui ? scope_of(ui) : (struct scope){.config = call->script->config};
}

/* The last line of the output is shown, and those before it are in the log. */
static void run_and_report(struct task *task, void *argument)
{
    struct run *run = argument;
    struct buf output = {0};
    struct strings lines = {0};
    struct error error;
    const int status = shell_line_run(task, &run->line, NULL, run->deadline, &output, &error);
    strings_split(&lines, text_trim(buf_text(&output)), '\n');
    for (size_t i = lines.count - SMALLER(lines.count, LOGGED_LINES); i < lines.count; i++) {
        if (*lines.items[i])
            messages_show(run->display, "%s", lines.items[i]);
    }
    if (status > 0)
        messages_show(run->display, "'%.100s' returned %d", run->line.text, status);
    else if (status < 0 && !task_is_cancelled(task))
        messages_show(run->display, "%s", error.text);
    strings_free(&lines);
    buf_free(&output);
    shell_line_free(&run->line);
    free(run);
}

static int run_shell(struct ui *ui, const struct action_call *call, struct error *error)
{
    const int result = call->count > 0 ? shell_line_check(call->operands[0], error)
                                       : error_set(error, EINVAL, "give it a shell line");
    if (result < 0 || !ui)
        return result;
    struct run *run = MEM_NEW(struct run);
    *run =
        (struct run){ui->display, scope_shell_line(scope_of(ui), call->operands[0]), CLOCK_NEVER};
    if (call->options['b']) {
        task_group_spawn(ui->display->jobs, run_and_report, run);
        return 0;
    }
    run->deadline = call->script->is_starting ? clock_ms() + TIMEOUT_MS : CLOCK_NEVER;
    /* Keys need not wait for this one, which does not decide where they go. */
    ui->waiting_lines--;
    display_redraw(ui->display);
    run_and_report(call->script->task, run);
    ui->waiting_lines++;
    return 0;
}

/* Returns whether it holds, or a failure. */
static int weigh(struct ui *ui, const struct action_call *call, struct error *error)
{
    const struct scope scope = scope_for(ui, call);
    const struct format_source source = scope_source(&scope);
    if (call->options['F'])
        return format_holds(&source, call->operands[0]);
    struct shell_line line = scope_shell_line(scope, call->operands[0]);
    const int status =
        shell_line_run(call->script->task, &line, NULL, clock_ms() + TIMEOUT_MS, NULL, error);
    shell_line_free(&line);
    return status < 0 ? status : status == 0;
}

static int if_shell(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count < 2)
        return error_set(error, EINVAL, "give it a condition and a command");
    int result = call->options['F'] ? 0 : shell_line_check(call->operands[0], error);
    if (!call->script->config) {
        for (size_t i = 1; result == 0 && i < call->count; i++)
            result = actions_run_inside(NULL, call->script, call->operands[i], error);
        return result;
    }
    if (result < 0 || (result = weigh(ui, call, error)) < 0)
        return result;
    const char *chosen = call->operands[result ? 1 : 2];
    return chosen ? actions_run_inside(ui, call->script, chosen, error) : 0;
}

static int pipe_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    const char *format = call->count > 0 ? call->operands[0] : "";
    struct pane *pane = NULL;
    int result = shell_line_check(format, error);
    if (result < 0 || !ui ||
        (result = target_pane(ui->layout, call->options['t'], &pane, error)) < 0)
        return result;
    const bool was_open = pane->pipe;
    pipe_close(pane);
    if (!*format || (was_open && call->options['o']))
        return 0;
    if ((result = terminal_check_recent(pane->terminal, error)) < 0)
        return result;
    char *timed = scope_timed(format);
    struct shell_line line = scope_shell_line((struct scope){ui->config, ui, pane}, timed);
    result = pipe_open(pane, &line, error);
    shell_line_free(&line);
    free(timed);
    return result;
}

const struct action shell_actions[] = {
    {"run-shell", "run", "b", "[-b] LINE", "Run a shell line on the laptop", 1,
     ACTION_SETS_UP | ACTION_WAITS, run_shell},
    {"if-shell", "if", "bF", "[-F] CONDITION COMMAND [COMMAND]",
     "Run a command if a shell line succeeds, else another", 3, ACTION_SETS_UP | ACTION_WAITS,
     if_shell},
    {"pipe-pane", "pipep", "Oot:", "[-o] [-t PANE] [LINE]",
     "Give the pane's output to a shell line on the laptop, or stop", 1,
     ACTION_PANE | ACTION_CHECKS, pipe_pane},
    {0},
};
