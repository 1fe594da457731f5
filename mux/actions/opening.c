/* Commands that open a pane. */
#include "client/sandbox/directory.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"

/* SANDBOX[:TERM]; without it, the focused pane's sandbox. */
static int aim(struct ui *ui, const char *target, struct pane_request *request, struct error *error)
{
    if (!target) {
        request->sandbox = layout_pane(ui->layout) ? layout_pane(ui->layout)->sandbox : NULL;
        return request->sandbox ? 0 : error_set(error, EINVAL, "name a sandbox with -s");
    }
    const char *colon = strchrnul(target, ':');
    if (*colon && !term_name_is_valid(colon + 1))
        return error_set(error, EINVAL, TERM_NAME_RULE);
    if (*colon) {
        request->name = colon + 1;
        request->opening = TERMINAL_ATTACH_OR_CREATE;
    }
    char *name = mem_copy(target, (size_t)(colon - target));
    int result = directory_recall(ui->layout->client, name, &request->sandbox, error);
    free(name);
    return result;
}

/* As in tmux, one operand is a shell line and several are a program with its arguments. */
static int open_pane(struct ui *ui, const struct action_call *call, struct placement placement,
                     struct pane **pane, struct error *error)
{
    const char *const shell_line[] = {"sh", "-c", call->operands[0], NULL};
    struct pane_request request = {.opening = TERMINAL_CREATE, .wakes = true};
    if (call->count > 0)
        request.command = call->count == 1 ? shell_line : (const char *const *)call->operands;
    placement.in_passing = call->options['d'];
    int result = aim(ui, call->options['s'], &request, error);
    if (result < 0 || (result = window_check_room(ui->layout, &placement, error)) < 0 ||
        (result = pane_open(ui->layout, &request, pane, error)) < 0)
        return result;
    window_add(*pane, &placement);
    menu_close(ui);
    return 0;
}

static int new_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = NULL;
    int result = open_pane(ui, call, (struct placement){0}, &pane, error);
    if (result == 0 && call->options['n'])
        window_rename(pane->window, call->options['n']);
    return result;
}

static int split_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct placement placement = {
        .splits = true, .stacked = !call->options['h'], .before = call->options['b']};
    int whole =
        tile_extent(tile_of(ui->layout->current->root, layout_pane(ui->layout)), placement.stacked);
    const char *size = call->options['l'];
    int result = size ? target_size(size, whole, &placement.size, error) : 0;
    struct pane *pane = NULL;
    return result < 0 ? result : open_pane(ui, call, placement, &pane, error);
}

static int respawn_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *old = layout_pane(ui->layout);
    enum terminal_state state = terminal_state(old->terminal);
    if (state != TERMINAL_EXITED && state != TERMINAL_GONE && !call->options['k'])
        return error_set(error, EBUSY, "the pane's program still runs: respawn-pane -k ends it");
    struct pane *pane = NULL;
    int result = open_pane(ui, call, (struct placement){0}, &pane, error);
    if (result < 0)
        return result;
    window_swap_panes(old, pane);
    window_focus(pane);
    pane_close(old, true);
    return 0;
}

const struct action opening_actions[] = {
    {"new-window", "neww", "dn:s:", "[-d] [-n NAME] [-s SANDBOX[:TERM]] [COMMAND]",
     "Open a new window", ACTION_ANY_COUNT, ACTION_WINDOWS, new_window},
    {"split-window", "splitw", "bdhvl:s:", "[-bdhv] [-l SIZE] [-s SANDBOX[:TERM]] [COMMAND]",
     "Split the pane: -h side by side, -v one above the other", ACTION_ANY_COUNT, ACTION_LAYOUT,
     split_window},
    {"respawn-pane", "respawnp", "k", "[-k] [COMMAND]", "Start a shell in a pane that has ended",
     ACTION_ANY_COUNT, ACTION_PANE, respawn_pane},
    {0},
};
