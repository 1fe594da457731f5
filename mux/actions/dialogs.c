/* Commands that open copy mode or a menu, and what goes with them. */
#include "mux/actions/actions.h"
#include "mux/layout/attention.h"
#include "mux/modes/copy/copy.h"
#include "mux/modes/lists.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"
#include "mux/modes/picker.h"
#include "mux/modes/prompt.h"
#include "mux/modes/urls.h"

static int choose_sandbox(struct ui *ui, const struct action_call *call, struct error *error)
{
    picker_show(ui);
    return 0;
}

static int choose_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    lists_show_windows(ui, NULL);
    return 0;
}

static int find_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count > 0)
        lists_show_windows(ui, call->operands[0]);
    else
        prompt_for_word(ui, "find-window", "", (const char *[]){"find-window", "--", NULL});
    return 0;
}

static int choose_url(struct ui *ui, const struct action_call *call, struct error *error)
{
    urls_show(ui, layout_pane(ui->layout));
    return 0;
}

static int next_waiting(struct ui *ui, const struct action_call *call, struct error *error)
{
    int result = attention_jump(ui->layout, error);
    if (result == 0)
        menu_close(ui);
    return result;
}

static int enter_copy_mode(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct copy *copy = copy_enter(ui, layout_pane(ui->layout), call->options['e']);
    if (call->options['u'])
        copy_take(copy, &(struct vt_input){.kind = VT_INPUT_KEY, .key.code = VT_KEY_PAGE_UP});
    return 0;
}

static int show_messages(struct ui *ui, const struct action_call *call, struct error *error)
{
    lists_show_messages(ui);
    return 0;
}

const struct action dialog_actions[] = {
    {"choose-sandbox", NULL, "", "", "Pick a sandbox or a terminal", 0, ACTION_WINDOWS,
     choose_sandbox},
    {"choose-window", NULL, "Z", "", "Pick a window or a pane", 0, ACTION_LAYOUT, choose_window},
    {"list-panes", "lsp", "as", "", "The same as choose-window", 0, ACTION_LAYOUT, choose_window},
    {"find-window", "findw", "iZ", "[TEXT]", "Find panes by their names, titles or text", 1,
     ACTION_LAYOUT, find_window},
    {"choose-url", NULL, "", "", "Copy or open one of the pane's URLs", 0, ACTION_PANE, choose_url},
    {"next-waiting", NULL, "", "", "Go to the next waiting terminal", 0, ACTION_WINDOWS,
     next_waiting},
    {"copy-mode", NULL, "eu", "[-eu]", "Scroll, search and copy", 0, ACTION_PANE, enter_copy_mode},
    {"show-messages", "showmsgs", "", "", "List the bar's earlier messages", 0, ACTION_ANYTIME,
     show_messages},
    {0},
};
