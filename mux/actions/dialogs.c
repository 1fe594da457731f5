/* Commands that open copy mode or a menu, and what goes with them. */
#include "mux/actions/actions.h"
#include "mux/attention.h"
#include "mux/copy/copy.h"
#include "mux/dialog/lists.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/picker.h"
#include "mux/dialog/urls.h"
#include "mux/state.h"

static int choose_sandbox(struct mux *mux, const struct action_call *call, struct error *error)
{
    picker_show(mux);
    return 0;
}

static int choose_window(struct mux *mux, const struct action_call *call, struct error *error)
{
    lists_show_windows(mux);
    return 0;
}

static int choose_url(struct mux *mux, const struct action_call *call, struct error *error)
{
    urls_show(mux_pane(mux));
    return 0;
}

static int next_waiting(struct mux *mux, const struct action_call *call, struct error *error)
{
    int result = attention_jump(mux, error);
    if (result == 0)
        menu_close(mux);
    return result;
}

static int copy_mode(struct mux *mux, const struct action_call *call, struct error *error)
{
    struct pane *pane = mux_pane(mux);
    copy_enter(pane, call->options['e']);
    if (call->options['u'])
        copy_take(pane, &(struct vt_input){.kind = VT_INPUT_KEY, .key.code = VT_KEY_PAGE_UP});
    return 0;
}

static int paste_buffer(struct mux *mux, const struct action_call *call, struct error *error)
{
    struct buf *copied = &mux->clipboard.copied;
    if (copied->length == 0)
        return error_set(error, ENOENT, "nothing has been copied yet");
    const struct vt_input input = {
        .kind = VT_INPUT_PASTE, .text = buf_text(copied), .size = copied->length};
    pane_send(mux_pane(mux), &input);
    return 0;
}

static int list_keys(struct mux *mux, const struct action_call *call, struct error *error)
{
    lists_show_keys(mux);
    return 0;
}

static int list_commands(struct mux *mux, const struct action_call *call, struct error *error)
{
    lists_show_commands(mux);
    return 0;
}

static int show_messages(struct mux *mux, const struct action_call *call, struct error *error)
{
    lists_show_messages(mux);
    return 0;
}

const struct action dialog_actions[] = {
    {"choose-sandbox", "choose-tree", "", "", "Pick a sandbox or a terminal", 0, ACTION_WINDOWS,
     choose_sandbox},
    {"choose-window", NULL, "", "", "Pick a window or a pane", 0, ACTION_LAYOUT, choose_window},
    {"choose-url", NULL, "", "", "Copy or open one of the pane's URLs", 0, ACTION_PANE, choose_url},
    {"next-waiting", NULL, "", "", "Go to the next waiting terminal", 0, ACTION_WINDOWS,
     next_waiting},
    {"copy-mode", NULL, "eu", "[-eu]", "Scroll, search and copy", 0, ACTION_PANE, copy_mode},
    {"paste-buffer", "pasteb", "p", "", "Paste what was copied last", 0, ACTION_PANE, paste_buffer},
    {"list-keys", "lsk", "", "", "List the keys", 0, ACTION_ANYTIME, list_keys},
    {"list-commands", "lscm", "", "", "List the commands", 0, ACTION_ANYTIME, list_commands},
    {"show-messages", "showmsgs", "", "", "List the bar's earlier messages", 0, ACTION_ANYTIME,
     show_messages},
    {0},
};
