/* Commands about sessions. new-session is with those that open a pane. */
#include "mux/layout/sessions.h"
#include "core/base/text.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/modes/menu.h"
#include "mux/modes/prompt.h"
#include "mux/modes/tree.h"

/* By its name or the beginning of that; or with a step, the next or the previous. */
static char *find_session(const struct store *store, const char *name, int step)
{
    struct strings all = {0};
    strings_add(&all, store_session(store));
    sessions_list(&all);
    const char *found = NULL;
    for (size_t i = 0; i < all.count; i++) {
        if (step != 0 && text_equals(all.items[i], store_session(store)))
            found = all.items[(i + (step > 0 ? 1 : all.count - 1)) % all.count];
        else if (name && (text_equals(all.items[i], name) ||
                          (!found && text_starts_with(all.items[i], name))))
            found = all.items[i];
    }
    char *own = mem_string(found);
    strings_free(&all);
    return own;
}

static int go_to(struct ui *ui, const char *name, int step, struct error *error)
{
    char *session = find_session(&ui->layout->store, name, step);
    if (!session)
        return error_set(error, ENOENT, "there is no session %s: choose-tree lists them",
                         name ? name : "before this one");
    menu_close(ui);
    if (!text_equals(session, store_session(&ui->layout->store)))
        store_switch(ui->layout, session);
    free(session);
    return 0;
}

static int switch_client(struct ui *ui, const struct action_call *call, struct error *error)
{
    const char *target = call->options['t'] ? call->options['t'] : call->operands[0];
    const int step = call->options['n'] ? 1 : -(call->options['p'] != NULL);
    if (call->options['T']) {
        display_set_key_table(ui->display, text_equals(call->options['T'], BINDINGS_ROOT)
                                               ? NULL
                                               : call->options['T']);
        return 0;
    }
    if (step != 0 || call->options['l'])
        return go_to(ui, step ? NULL : ui->layout->store.previous, step, error);
    if (!target)
        return error_set(error, EINVAL, "name a session with -t");
    target += *target == '=';
    const char *colon = strchrnul(target, ':');
    char *name = mem_copy(target, (size_t)(colon - target));
    struct pane *pane = NULL;
    int result = go_to(ui, name, 0, error);
    if (result == 0 && *colon && ui->layout->current &&
        (result = target_pane(ui->layout, colon, &pane, error)) == 0)
        window_focus(pane);
    free(name);
    return result;
}

static int rename_session(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count > 0)
        return store_rename(ui->layout, call->operands[0], error);
    prompt_for_word(ui, "rename-session", store_session(&ui->layout->store),
                    (const char *[]){"rename-session", "--", NULL});
    return 0;
}

static int kill_session(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct layout *layout = ui->layout;
    const char *target = call->options['t'];
    const bool is_other = target && !text_equals(target, store_session(&layout->store));
    if (is_other && !sessions_exists(target))
        return error_set(error, ENOENT, "there is no session %s: choose-tree lists them", target);
    if (is_other)
        store_switch(layout, target);
    while (layout->current)
        pane_close(layout->current->focused, true);
    if (is_other)
        store_switch(layout, layout->store.previous);
    return 0;
}

static int choose_tree(struct ui *ui, const struct action_call *call, struct error *error)
{
    tree_show(ui);
    return 0;
}

const struct action session_actions[] = {
    {"switch-client", "switchc", "lnpT:t:Z", "[-lnp] [-t SESSION[:WINDOW]] [-T TABLE]",
     "Go to another session", 1, ACTION_WINDOWS, switch_client},
    {"rename-session", NULL, "", "[NAME]", "Rename the session", 1, ACTION_LAYOUT, rename_session},
    {"kill-session", NULL, "t:", "[-t SESSION]", "End all programs of a session", 0, ACTION_LAYOUT,
     kill_session},
    {"choose-tree", NULL, "GNO:rswZ", "", "Pick a session or a window", 0, ACTION_WINDOWS,
     choose_tree},
    {"choose-session", NULL, "Z", "", "The same as choose-tree", 0, ACTION_WINDOWS, choose_tree},
    {"list-sessions", "ls", "", "", "The same as choose-tree", 0, ACTION_WINDOWS, choose_tree},
    {0},
};
