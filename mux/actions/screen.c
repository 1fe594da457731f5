/* Commands about the screen itself. */
#include "core/base/text.h"
#include "mux/actions/actions.h"
#include "mux/config/words.h"
#include "mux/format/scope.h"
#include "mux/layout/window.h"
#include "mux/modes/mode.h"
#include "mux/modes/prompt.h"

static int detach_client(struct ui *ui, const struct action_call *call, struct error *error)
{
    display_leave(ui->display);
    return 0;
}

static int suspend_client(struct ui *ui, const struct action_call *call, struct error *error)
{
    display_pause(ui->display);
    return 0;
}

static int refresh_client(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (!call->options['S'])
        layout_start_over(ui->layout);
    return 0;
}

static int command_prompt(struct ui *ui, const struct action_call *call, struct error *error)
{
    const char *line = call->operands[0];
    if (line && strstr(line, "%2"))
        return error_set(error, ENOTSUP, "a prompt asks one question: leave %%2 out");
    if (!ui) {
        char *filled = words_fill(line ? line : "", "1");
        const int result = actions_run_inside(NULL, call->script, filled, error);
        free(filled);
        return result;
    }
    const struct scope scope = scope_of(ui);
    const struct format_source source = scope_source(&scope);
    char *initial = format_answer(&source, call->options['I'] ? call->options['I'] : "");
    char *label = call->options['p']
                      ? scope_text(scope_of(ui), call->options['p'])
                      : mem_format("(%.*s)", line ? (int)strcspn(line, " ") : 0, line ? line : "");
    if (line)
        prompt_to_fill(ui, label, initial, line);
    else
        prompt_for_command(ui, initial);
    free(label);
    free(initial);
    return 0;
}

static char *question_for(const struct ui *ui, const struct action_call *call)
{
    struct buf question = {0};
    buf_append_text(&question, call->operands[0]);
    const bool of_window = text_equals(call->operands[0], "kill-window");
    if (call->count == 1 && ui->layout->current &&
        (of_window || text_equals(call->operands[0], "kill-pane"))) {
        buf_append_byte(&question, ' ');
        if (of_window)
            window_append_name(ui->layout->current, &question);
        else
            pane_append_name(layout_pane(ui->layout), &question);
    }
    buf_append_byte(&question, '?');
    return buf_take(&question);
}

static int confirm_before(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return error_set(error, EINVAL, "confirm-before needs a command");
    struct buf line = {0};
    words_append_commands(&line, call->operands);
    int result = 0;
    if (ui) {
        char *question = call->options['p'] ? scope_text(scope_of(ui), call->options['p'])
                                            : question_for(ui, call);
        prompt_to_confirm_line(ui, question, buf_text(&line));
        free(question);
    } else if (call->script->is_from_file) {
        result = actions_run_inside(NULL, call->script, buf_text(&line), error);
    }
    buf_free(&line);
    return result;
}

static int display_message(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (!ui)
        return 0;
    const struct pane *pane = layout_pane(ui->layout);
    if (call->count > 0 || !pane) {
        char *text =
            scope_text(scope_of(ui), call->count > 0 ? call->operands[0] : "no pane is open");
        messages_show(ui->display, "%s", text);
        free(text);
        return 0;
    }
    const struct term_status *status = terminal_status(pane->terminal);
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    messages_show(ui->display, "%s:%s %dx%d %s %s %s", sandbox_title(pane->sandbox), status->name,
                  screen->columns, screen->rows, status->program,
                  term_activity_name(status->activity), status->message);
    return 0;
}

const struct action screen_actions[] = {
    {"detach-client", "detach", "", "", "Detach: leave, and let the programs run on", 0,
     ACTION_ANYTIME, detach_client},
    {"suspend-client", "suspendc", "", "", "Go back to the local shell until `fg`", 0,
     ACTION_ANYTIME, suspend_client},
    {"refresh-client", "refresh", "S", "", "Draw the screen again", 0, ACTION_ANYTIME,
     refresh_client},
    {"command-prompt", NULL, "I:p:T:", "[-I TEXT] [-p QUESTION] [COMMAND WITH %%]",
     "Ask for a command, or for part of one", 1, ACTION_CHECKS, command_prompt},
    {"confirm-before", "confirm", "p:", "[-p QUESTION] COMMAND", "Ask before running a command",
     ACTION_ANY_COUNT, ACTION_CHECKS, confirm_before},
    {"display-message", "display", "d:p", "[FORMAT]", "Describe the pane", 1, ACTION_SETS_UP,
     display_message},
    {0},
};
