/* Commands about panes that exist. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/format/scope.h"
#include "mux/modes/copy/copy.h"
#include "mux/modes/mode.h"

struct direction {
    bool stacked;
    int sign; /* 0: none was given */
};

static struct direction direction_of(const struct action_call *call)
{
    if (call->options['U'] || call->options['D'])
        return (struct direction){true, call->options['U'] ? -1 : 1};
    return (struct direction){false, call->options['L'] ? -1 : call->options['R'] != NULL};
}

/* The strip of cells just beyond the border, or at the far edge if there is no border. */
static struct rect beyond(struct rect area, struct rect whole, struct direction direction)
{
    int *start = direction.stacked ? &area.y : &area.x;
    int *length = direction.stacked ? &area.height : &area.width;
    int limit = direction.stacked ? whole.height : whole.width;
    *start = direction.sign > 0 ? *start + *length + 1 : *start - 2;
    *start = *start >= limit ? 0 : *start < 0 ? limit - 1 : *start;
    *length = 1;
    return area;
}

static bool overlap(struct rect a, struct rect b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

/* Of several neighbours, the one used last. */
static struct pane *neighbour(const struct window *window, struct direction direction)
{
    struct tile *root = window->root;
    const struct rect strip = beyond(tile_of(root, window->focused)->area, root->area, direction);
    struct pane *found = NULL;
    for (struct tile *leaf = tile_first(root); leaf; leaf = tile_next(leaf)) {
        if (overlap(leaf->area, strip) && (!found || leaf->pane->visit > found->visit))
            found = leaf->pane;
    }
    return found ? found : window->focused;
}

static void focus(struct pane *pane, const struct action_call *call)
{
    const bool stays_zoomed = call->options['Z'] && pane->window->zoomed;
    window_focus(pane);
    pane->window->zoomed |= stays_zoomed;
}

static int last_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = window_last_pane(ui->layout->current);
    if (!pane)
        return error_set(error, ENOENT, "there is no other pane");
    focus(pane, call);
    return 0;
}

static int select_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->options['l'])
        return last_pane(ui, call, error);
    struct direction direction = direction_of(call);
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    if (result == 0)
        focus(direction.sign ? neighbour(pane->window, direction) : pane, call);
    return result;
}

static int resize_to(struct window *window, const char *size, bool stacked, struct error *error)
{
    struct tile *tile = tile_resizable(tile_of(window->root, window->focused), stacked);
    int cells = 0;
    int result = target_size(size, tile_extent(window->root, stacked), &cells, error);
    if (result < 0 || !tile)
        return result;
    int growth = cells - tile_extent(tile, stacked);
    tile_move_border(tile, tile->link.next ? growth : -growth);
    window_arrange(window->layout);
    return 0;
}

static int resize_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *window = ui->layout->current;
    window->zoomed = call->options['Z'] && !window->zoomed && tile_count(window->root) > 1;
    int cells = 1;
    int result = call->count > 0 ? target_size(call->operands[0], 0, &cells, error) : 0;
    if (result == 0 && call->options['x'])
        result = resize_to(window, call->options['x'], false, error);
    if (result == 0 && call->options['y'])
        result = resize_to(window, call->options['y'], true, error);
    struct direction direction = direction_of(call);
    struct tile *tile = tile_resizable(tile_of(window->root, window->focused), direction.stacked);
    if (result == 0 && tile && direction.sign)
        tile_move_border(tile, direction.sign * cells);
    return result;
}

static int swap_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *one = NULL;
    struct pane *other = NULL;
    int result = target_pane(ui->layout, call->options['s'], &one, error);
    if (result < 0 || (result = target_pane(ui->layout, call->options['t'], &other, error)) < 0)
        return result;
    if (call->options['U'] || call->options['D'])
        one = target_pane_after(other, call->options['D']);
    window_swap_panes(one, other);
    return 0;
}

static int break_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = layout_pane(ui->layout);
    if (tile_count(pane->window->root) == 1)
        return error_set(error, EINVAL, "the pane has its window to itself already");
    window_remove(pane);
    window_add(pane, &(struct placement){.keeps_focus = call->options['d']});
    return 0;
}

/* A plain number names a window here, as in tmux. */
static int find_joining(struct ui *ui, const char *name, struct pane **pane, struct error *error)
{
    if (name && strchr(name, '.'))
        return target_pane(ui->layout, name, pane, error);
    struct window *window = NULL;
    int result = target_window(ui->layout, name, &window, error);
    *pane = result == 0 ? window->focused : NULL;
    return result;
}

static int join_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *guest = NULL;
    struct pane *host = NULL;
    int result = find_joining(ui, call->options['s'], &guest, error);
    if (result < 0 || (result = find_joining(ui, call->options['t'], &host, error)) < 0)
        return result;
    if (guest == host)
        return error_set(error, EINVAL, "name another window with -s or -t");
    const struct placement placement = {
        .kind = PLACE_SPLITTING_PANE, .stacked = !call->options['h'], .before = call->options['b']};
    window_focus(host);
    if ((result = window_check_split(ui->layout, &placement, error)) < 0)
        return result;
    window_remove(guest);
    window_add(guest, &placement);
    return 0;
}

static int kill_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    while (result == 0 && call->options['a'] && tile_count(pane->window->root) > 1)
        pane_close(target_pane_after(pane, true), true);
    if (result == 0 && !call->options['a'])
        pane_close(pane, true);
    return result;
}

static int detach_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (terminal_is_temporary(layout_pane(ui->layout)->terminal))
        return error_set(error, EINVAL, "a temporary terminal ends with its pane: use kill-pane");
    pane_close(layout_pane(ui->layout), false);
    return 0;
}

static int display_panes(struct ui *ui, const struct action_call *call, struct error *error)
{
    ui->numbers_until = clock_ms() + config_number(ui->config, OPTION_DISPLAY_PANES_TIME);
    return 0;
}

static int discard_input(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (terminal_held(layout_pane(ui->layout)->terminal, NULL) == 0)
        return error_set(error, ENOENT, "no input is held");
    terminal_discard_held(layout_pane(ui->layout)->terminal);
    return 0;
}

/* send-keys -X ACTION [SHELL LINE] */
static int send_to_copy_mode(struct ui *ui, const struct action_call *call, struct error *error)
{
    const char *name = call->count > 0 ? call->operands[0] : "";
    const char *line =
        call->count > 1 && text_starts_with(name, "copy-pipe") ? call->operands[1] : NULL;
    int64_t count = 1;
    if (!copy_has_command(name))
        return error_set(error, EINVAL, "copy mode has no action '%s'", name);
    int result = line ? shell_line_check(line, error) : 0;
    if (result == 0 && call->options['N'])
        result = units_parse_count(call->options['N'], 1, VT_ROWS_MAX, &count, error);
    for (struct copy *copy = NULL;
         result == 0 && ui && count-- > 0 && (copy = copy_of(ui, layout_pane(ui->layout)));)
        copy_run(copy, name, line ? scope_shell_line(scope_of(ui), line) : (struct shell_line){0});
    return result;
}

static int send_keys(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->options['X'])
        return send_to_copy_mode(ui, call, error);
    if (!ui)
        return 0;
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    for (size_t i = 0; result == 0 && i < call->count; i++) {
        struct vt_input input = {.text = call->operands[i], .size = strlen(call->operands[i])};
        bool is_key = !call->options['l'] && vt_key_parse(input.text, &input.key);
        input.kind = is_key ? VT_INPUT_KEY : VT_INPUT_TEXT;
        window_send(pane, &input);
    }
    return result;
}

static int send_prefix(struct ui *ui, const struct action_call *call, struct error *error)
{
    window_send(layout_pane(ui->layout),
                &(struct vt_input){.kind = VT_INPUT_KEY,
                                   .key = call->options['2'] ? ui->config->second_prefix
                                                             : ui->config->prefix});
    return 0;
}

const struct action pane_actions[] = {
    {"select-pane", "selectp", "DLRUlt:Z", "[-DLRUl] [-t PANE]", "Go to another pane", 0,
     ACTION_LAYOUT, select_pane},
    {"last-pane", "lastp", "Z", "[-Z]", "Go back to the pane used before", 0, ACTION_LAYOUT,
     last_pane},
    {"resize-pane", "resizep", "DLRUZx:y:", "[-DLRUZ] [-x WIDTH] [-y HEIGHT] [CELLS]",
     "Resize the pane, or zoom it", 1, ACTION_LAYOUT, resize_pane},
    {"swap-pane", "swapp", "DUds:t:", "[-DU] [-s PANE] [-t PANE]", "Swap two panes", 0,
     ACTION_LAYOUT, swap_pane},
    {"break-pane", "breakp", "d", "[-d]", "Give the pane a window of its own", 0, ACTION_LAYOUT,
     break_pane},
    {"join-pane", "joinp", "bhvs:t:", "[-bhv] [-s WINDOW[.PANE]] [-t WINDOW[.PANE]]",
     "Move a pane into another window", 0, ACTION_LAYOUT, join_pane},
    {"kill-pane", "killp", "at:", "[-a] [-t PANE]", "End the pane's program", 0, ACTION_PANE,
     kill_pane},
    {"detach-pane", NULL, "", "", "Close the pane and leave its program running", 0, ACTION_PANE,
     detach_pane},
    {"display-panes", "displayp", "", "", "Show the panes' numbers and names", 0, ACTION_PANE,
     display_panes},
    {"discard-input", NULL, "", "", "Discard what was typed during an outage", 0, ACTION_PANE,
     discard_input},
    {"send-keys", "send", "lN:Rt:X", "[-l] [-t PANE] KEY... | -X ACTION", "Type into a pane",
     ACTION_ANY_COUNT, ACTION_PANE | ACTION_CHECKS, send_keys},
    {"send-prefix", NULL, "2", "[-2]", "Type the prefix key", 0, ACTION_PANE, send_prefix},
    {0},
};
