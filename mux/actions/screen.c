/* Commands about the screen itself. */
#include "core/base/text.h"
#include "mux/actions/actions.h"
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
    layout_start_over(ui->layout);
    return 0;
}

static int command_prompt(struct ui *ui, const struct action_call *call, struct error *error)
{
    prompt_for_command(ui, call->options['I'] ? call->options['I'] : "");
    return 0;
}

static int confirm_before(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return error_set(error, EINVAL, "confirm-before needs a command");
    struct buf question = {0};
    buf_append_text(&question, call->operands[0]);
    bool of_window = text_equals(call->operands[0], "kill-window");
    if (call->count == 1 && ui->layout->current && text_starts_with(call->operands[0], "kill-")) {
        buf_append_byte(&question, ' ');
        if (of_window)
            window_append_name(ui->layout->current, &question);
        else
            pane_append_name(layout_pane(ui->layout), &question);
    }
    buf_append_byte(&question, '?');
    prompt_to_confirm(ui, call->options['p'] ? call->options['p'] : buf_text(&question),
                      (const char *const *)call->operands);
    buf_free(&question);
    return 0;
}

static int display_message(struct ui *ui, const struct action_call *call, struct error *error)
{
    const struct pane *pane = layout_pane(ui->layout);
    if (call->count > 0 || !pane) {
        messages_show(ui->display, "%s", call->count > 0 ? call->operands[0] : "no pane is open");
        return 0;
    }
    const struct term_status *status = terminal_status(pane->terminal);
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    messages_show(ui->display, "%s:%s %dx%d %s %s %s", sandbox_title(pane->sandbox), status->name,
                  screen->columns, screen->rows, status->program,
                  term_activity_name(status->activity), status->message);
    return 0;
}

static int set_option(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count < 2)
        return error_set(error, EINVAL, "name a setting and its value: set mouse off");
    return config_set(ui->config, call->operands[0], call->operands[1], error);
}

static int bind_key(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct binding binding = {.direct = call->options['n'], .repeats = call->options['r']};
    int result = bindings_parse_key(call->count > 0 ? call->operands[0] : "", &binding.key, error);
    if (result < 0)
        return result;
    struct buf command = {0};
    for (size_t i = 1; i < call->count; i++) {
        buf_append_text(&command, i > 1 ? " " : "");
        text_append_shell_word(&command, call->operands[i]);
    }
    binding.command = buf_text(&command);
    if (!bindings_is_nothing(binding.command))
        result = actions_check(binding.command, error);
    if (result == 0)
        bindings_set(&ui->config->bindings, &binding);
    buf_free(&command);
    return result;
}

const struct action screen_actions[] = {
    {"detach-client", "detach", "", "", "Detach: leave, and let the programs run on", 0,
     ACTION_ANYTIME, detach_client},
    {"suspend-client", "suspendc", "", "", "Go back to the local shell until `fg`", 0,
     ACTION_ANYTIME, suspend_client},
    {"refresh-client", "refresh", "", "", "Draw the screen again", 0, ACTION_ANYTIME,
     refresh_client},
    {"command-prompt", NULL, "I:", "[-I TEXT]", "Ask for a command", 0, ACTION_ANYTIME,
     command_prompt},
    {"confirm-before", "confirm", "p:", "[-p QUESTION] COMMAND", "Ask before running a command",
     ACTION_ANY_COUNT, ACTION_ANYTIME, confirm_before},
    {"display-message", "display", "", "[TEXT]", "Describe the pane", 1, ACTION_ANYTIME,
     display_message},
    {"set-option", "set", "g", "SETTING VALUE", "Change a [mux] setting for this screen", 2,
     ACTION_ANYTIME, set_option},
    {"bind-key", "bind", "nr", "[-nr] KEY COMMAND", "Bind a key for this screen", ACTION_ANY_COUNT,
     ACTION_ANYTIME, bind_key},
    {"unbind-key", "unbind", "n", "[-n] KEY", "Free a key for this screen", 1, ACTION_ANYTIME,
     bind_key},
    {0},
};
