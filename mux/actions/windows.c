/* Commands about whole windows. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/modes/mode.h"
#include "mux/modes/prompt.h"

static const char *const PRESETS[TILE_PRESET_COUNT] = {
    [TILE_EVEN_HORIZONTAL] = "even-horizontal",
    [TILE_EVEN_VERTICAL] = "even-vertical",
    [TILE_MAIN_HORIZONTAL] = "main-horizontal",
    [TILE_MAIN_VERTICAL] = "main-vertical",
    [TILE_TILED] = "tiled",
};

static int select_named(struct ui *ui, const char *name, struct error *error)
{
    struct window *window = NULL;
    int result = target_window(ui->layout, name, &window, error);
    if (result == 0)
        window_select(window);
    return result;
}

static int select_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    const char *name = call->options['t'] ? call->options['t'] : call->operands[0];
    name = call->options['n'] ? "+" : call->options['p'] ? "-" : call->options['l'] ? "!" : name;
    if (name)
        return select_named(ui, name, error);
    prompt_for_word(ui, "index", "", (const char *[]){"select-window", "-t", NULL});
    return 0;
}

static int next_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    return select_named(ui, "+", error);
}

static int previous_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    return select_named(ui, "-", error);
}

static int last_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (!window_last(ui->layout))
        return error_set(error, ENOENT, "there is no other window");
    window_select(window_last(ui->layout));
    return 0;
}

static int rename_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *window = NULL;
    int result = target_window(ui->layout, call->options['t'], &window, error);
    if (result < 0)
        return result;
    if (call->count > 0) {
        window_rename(window, call->operands[0]);
        return 0;
    }
    window_select(window);
    prompt_for_word(ui, "rename-window", window->name ? window->name : "",
                    (const char *[]){"rename-window", "--", NULL});
    return 0;
}

static int move_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    int64_t number = 0;
    if (call->options['r']) {
        window_renumber_all(ui->layout);
        return 0;
    }
    const char *target = call->options['t'];
    if (!target) {
        prompt_for_word(ui, "move-window", "", (const char *[]){"move-window", "-t", NULL});
        return 0;
    }
    int result = units_parse_count(target + (*target == ':'), 0, WINDOW_NUMBER_MAX, &number, error);
    if (result == 0 && window_numbered(ui->layout, (int)number))
        return error_set(error, EEXIST, "window %d exists: use swap-window", (int)number);
    if (result == 0)
        window_renumber(ui->layout->current, (int)number);
    return result;
}

static int swap_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *one = NULL;
    struct window *other = NULL;
    int result = target_window(ui->layout, call->options['s'], &one, error);
    if (result < 0 || (result = target_window(ui->layout, call->options['t'], &other, error)) < 0)
        return result;
    int number = one->number;
    window_renumber(one, other->number);
    window_renumber(other, number);
    return 0;
}

static int kill_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *window = NULL;
    int result = target_window(ui->layout, call->options['t'], &window, error);
    for (int left = result == 0 ? tile_count(window->root) : 0; left > 0; left--)
        pane_close(window->focused, true);
    return result;
}

static void apply_preset(struct window *window, enum tile_preset preset)
{
    tile_apply_preset(window->root, preset);
    window->next_preset = (preset + 1) % TILE_PRESET_COUNT;
    window->zoomed = false;
}

static int select_layout(struct ui *ui, const struct action_call *call, struct error *error)
{
    for (enum tile_preset preset = 0; call->count > 0 && preset < TILE_PRESET_COUNT; preset++) {
        if (text_starts_with(PRESETS[preset], call->operands[0])) {
            apply_preset(ui->layout->current, preset);
            return 0;
        }
    }
    return error_set(error, EINVAL, "a layout is %s, %s, %s, %s or %s", PRESETS[0], PRESETS[1],
                     PRESETS[2], PRESETS[3], PRESETS[4]);
}

static int previous_layout(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *window = ui->layout->current;
    apply_preset(window, (window->next_preset + TILE_PRESET_COUNT - 2) % TILE_PRESET_COUNT);
    return 0;
}

static int next_layout(struct ui *ui, const struct action_call *call, struct error *error)
{
    apply_preset(ui->layout->current, ui->layout->current->next_preset);
    return 0;
}

/* The focus keeps its place while the panes move through it. */
static int rotate_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct window *window = ui->layout->current;
    const struct tile *place = tile_of(window->root, window->focused);
    struct pane *pane = window->focused;
    for (int steps = tile_count(window->root) - 1; steps > 0; steps--)
        window_swap_panes(pane, target_pane_after(pane, !call->options['D']));
    window_focus(place->pane);
    return 0;
}

const struct action window_actions[] = {
    {"select-window", "selectw", "lnpt:", "[-t WINDOW]", "Go to a window", 1, ACTION_LAYOUT,
     select_window},
    {"next-window", "next", "", "", "Go to the next window", 0, ACTION_LAYOUT, next_window},
    {"previous-window", "prev", "", "", "Go to the previous window", 0, ACTION_LAYOUT,
     previous_window},
    {"last-window", "last", "", "", "Go back to the window used before", 0, ACTION_LAYOUT,
     last_window},
    {"rename-window", "renamew", "t:", "[-t WINDOW] [NAME]", "Rename the window", 1, ACTION_LAYOUT,
     rename_window},
    {"move-window", "movew", "rt:", "[-r | -t NUMBER]", "Give the window another number", 0,
     ACTION_LAYOUT, move_window},
    {"swap-window", "swapw", "ds:t:", "[-s WINDOW] [-t WINDOW]", "Swap two windows' numbers", 0,
     ACTION_LAYOUT, swap_window},
    {"kill-window", "killw", "t:", "[-t WINDOW]", "End the window's programs", 0, ACTION_LAYOUT,
     kill_window},
    {"select-layout", "selectl", "", "LAYOUT", "Arrange the panes", 1, ACTION_LAYOUT,
     select_layout},
    {"next-layout", "nextl", "", "", "Arrange the panes in the next way", 0, ACTION_LAYOUT,
     next_layout},
    {"previous-layout", "prevl", "", "", "Arrange the panes in the way before", 0, ACTION_LAYOUT,
     previous_layout},
    {"rotate-window", "rotatew", "DU", "[-D]", "Move every pane on by one place", 0, ACTION_LAYOUT,
     rotate_window},
    {0},
};
