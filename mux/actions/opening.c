/* Commands that open a pane. */
#include "client/sandbox/directory.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/format/scope.h"
#include "mux/layout/sessions.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"
#include "mux/modes/popup.h"

#include <stdio.h>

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

/* A request, with what it points to. */
struct opening {
    struct pane_request request;
    const char *shell_line[4];
    char *directory;
    char *laptop_directory;
};

static void opening_free(struct opening *opening)
{
    free(opening->directory);
    free(opening->laptop_directory);
}

/* Only what the user wrote out is taken for a path on the laptop. */
static void choose_directory(struct ui *ui, const char *format, struct opening *opening)
{
    const struct pane_request *request = &opening->request;
    const struct pane *pane = layout_pane(ui->layout);
    char *asked = format ? scope_text(scope_of(ui), format) : NULL;
    if (asked && (!pane || !text_equals(asked, pane_directory(pane)))) {
        if (request->on_laptop && !strchr(format, '#'))
            opening->laptop_directory = config_path(asked);
        else
            opening->directory =
                *asked == '/' ? mem_string(asked) : sandbox_path(request->sandbox, asked);
    } else if (pane && pane->sandbox == request->sandbox) {
        opening->directory = pane_sandbox_directory(pane);
        if (pane->on_laptop && *pane_directory(pane))
            opening->laptop_directory = mem_string(pane_directory(pane));
    }
    free(asked);
}

/* As in tmux, one operand is a shell line and several are a program with its arguments. */
static int prepare(struct ui *ui, const struct action_call *call, const char *target,
                   const char *directory, struct opening *opening, struct error *error)
{
    *opening = (struct opening){
        .request = {.opening = TERMINAL_CREATE, .wakes = true, .on_laptop = call->options['L']},
        .shell_line = {"sh", "-c", call->operands[0]},
    };
    struct pane_request *request = &opening->request;
    if (call->count > 0)
        request->command =
            call->count == 1 ? opening->shell_line : (const char *const *)call->operands;
    const int result = aim(ui, target, request, error);
    if (result < 0)
        return result;
    choose_directory(ui, directory, opening);
    request->directory = opening->directory;
    request->laptop_directory = opening->laptop_directory;
    return 0;
}

static int open_pane(struct ui *ui, const struct action_call *call, struct placement placement,
                     struct pane **pane, struct error *error)
{
    struct opening opening;
    placement.keeps_focus = call->options['d'];
    int result = prepare(ui, call, call->options['s'], call->options['c'], &opening, error);
    if (result == 0 && (result = window_check_split(ui->layout, &placement, error)) == 0 &&
        (result = pane_open(ui->layout, &opening.request, pane, error)) == 0) {
        window_add(*pane, &placement);
        menu_close(ui);
    }
    opening_free(&opening);
    return result;
}

/* -1 for the first that is free. */
static int choose_number(struct layout *layout, const struct action_call *call, int *number,
                         struct error *error)
{
    const char *target = call->options['t'];
    struct window *beside = NULL;
    int64_t asked = -1;
    int result = 0;
    if (layout->current && (call->options['a'] || call->options['b'])) {
        if ((result = target_window(layout, target, &beside, error)) == 0)
            asked = beside->number + (call->options['b'] ? 0 : 1);
    } else if (target && target[*target == ':']) {
        result = units_parse_count(target + (*target == ':'), 0, WINDOW_NUMBER_MAX, &asked, error);
        if (result == 0 && window_numbered(layout, (int)asked))
            result = error_set(error, EEXIST, "window %d exists: -a puts the new one after it",
                               (int)asked);
    }
    *number = (int)asked;
    return result;
}

static int new_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = NULL;
    int number = -1;
    char *name = scope_text(scope_of(ui), call->options['n'] ? call->options['n'] : "");
    int result = choose_number(ui->layout, call, &number, error);
    if (result == 0 && (result = open_pane(ui, call, (struct placement){0}, &pane, error)) == 0) {
        window_rename(pane->window, name);
        if (number >= 0) {
            window_renumber(pane->window, -1);
            window_free_number(ui->layout, number);
            window_renumber(pane->window, number);
        }
    }
    free(name);
    return result;
}

static int split_window(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct placement placement = {
        .kind = call->options['f'] ? PLACE_SPLITTING_WINDOW : PLACE_SPLITTING_PANE,
        .stacked = !call->options['h'],
        .before = call->options['b'],
    };
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    if (result < 0)
        return result;
    if (pane != layout_pane(ui->layout))
        window_focus(pane);
    struct tile *root = pane->window->root;
    const int whole = tile_extent(
        placement.kind == PLACE_SPLITTING_WINDOW ? root : tile_of(root, pane), placement.stacked);
    char *size = call->options['p'] ? mem_format("%s%%", call->options['p'])
                                    : mem_string(call->options['l']);
    result = size ? target_size(size, whole, &placement.size, error) : 0;
    free(size);
    return result < 0 ? result : open_pane(ui, call, placement, &pane, error);
}

static char *free_session_name(const struct store *store)
{
    for (int number = 1;; number++) {
        char *name = mem_format("%d", number);
        if (!sessions_exists(name) && !text_equals(name, store_session(store)))
            return name;
        free(name);
    }
}

static int start_session(struct ui *ui, const struct action_call *call, const char *name,
                         struct error *error)
{
    struct opening opening;
    int result = prepare(ui, call, NULL, call->options['c'], &opening, error);
    /* Its file is saved before the terminal has an id, so other screens find it by this name. */
    char terminal[TERM_NAME_MAX + 1];
    snprintf(terminal, sizeof(terminal), "%.40s-%04x", name, (unsigned)random_u64() & 0xffff);
    opening.request.name = call->options['d'] && term_name_is_valid(terminal) ? terminal : NULL;
    if (result == 0) {
        menu_close(ui);
        store_switch(ui->layout, name);
        result = window_open_pane(ui->layout, &opening.request, &(struct placement){0}, error);
        if (result == 0 && call->options['n'])
            window_rename(ui->layout->current, call->options['n']);
        if (result < 0 || call->options['d'])
            store_switch(ui->layout, ui->layout->store.previous);
    }
    opening_free(&opening);
    return result;
}

/* In a .tmux.conf it asks for a session to attach to, and a screen always has one. */
static int new_session(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (!ui || call->script->is_starting)
        return 0;
    const struct store *store = &ui->layout->store;
    char *name = call->options['s'] ? mem_string(call->options['s']) : free_session_name(store);
    const bool is_own = text_equals(name, store_session(store));
    int result = sessions_check_name(name, error);
    if (result == 0 && !is_own && !sessions_exists(name))
        result = start_session(ui, call, name, error);
    else if (result == 0 && !call->options['A'])
        result = error_set(error, EEXIST,
                           "there is a session %s already: switch-client -t goes there", name);
    else if (result == 0 && !is_own && !call->options['d'])
        store_switch(ui->layout, name);
    free(name);
    return result;
}

static int display_popup(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->options['C'])
        return 0; /* any command about a pane closes it */
    struct popup_options options = {.closes =
                                        (call->options['E'] != NULL) + (call->repeated == 'E')};
    char *title = call->options['T'] ? scope_text(scope_of(ui), call->options['T']) : NULL;
    options.title = title;
    struct opening opening;
    int result = prepare(ui, call, NULL, call->options['d'], &opening, error);
    if (result == 0 &&
        (result = target_size(call->options['w'] ? call->options['w'] : "50%", ui->tty->columns,
                              &options.width, error)) == 0 &&
        (result = target_size(call->options['h'] ? call->options['h'] : "50%", ui->tty->rows,
                              &options.height, error)) == 0)
        result = popup_open(ui, &opening.request, &options, error);
    opening_free(&opening);
    free(title);
    return result;
}

static int respawn_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *old = layout_pane(ui->layout);
    enum terminal_state state = terminal_state(old->terminal);
    if (state != TERMINAL_EXITED && state != TERMINAL_GONE && !call->options['k'])
        return error_set(error, EBUSY, "the pane's program still runs: respawn-pane -k ends it");
    struct pane *pane = NULL;
    struct action_call again = *call;
    again.options['L'] = old->on_laptop ? "" : NULL;
    int result = open_pane(ui, &again, (struct placement){0}, &pane, error);
    if (result < 0)
        return result;
    window_swap_panes(old, pane);
    window_focus(pane);
    pane_close(old, true);
    return 0;
}

const struct action opening_actions[] = {
    {"new-window", "neww",
     "abc:dLn:s:t:", "[-abdL] [-c DIRECTORY] [-n NAME] [-s SANDBOX[:TERM]] [-t WINDOW] [COMMAND]",
     "Open a new window: -L on the laptop", ACTION_ANY_COUNT, ACTION_WINDOWS | ACTION_SPAWNS,
     new_window},
    {"split-window", "splitw", "bc:dfhLl:p:s:t:v",
     "[-bdfhLv] [-c DIRECTORY] [-l SIZE] [-s SANDBOX[:TERM]] [COMMAND]",
     "Split the pane: -h side by side, -v one above the other, -L on the laptop", ACTION_ANY_COUNT,
     ACTION_LAYOUT | ACTION_SPAWNS, split_window},
    {"new-session", NULL, "Ac:dLn:s:", "[-AdL] [-c DIRECTORY] [-n WINDOW] [-s NAME] [COMMAND]",
     "Start a session", ACTION_ANY_COUNT, ACTION_WINDOWS | ACTION_SETS_UP | ACTION_SPAWNS,
     new_session},
    {"display-popup", "popup",
     "Bb:Cd:Eh:S:s:T:w:x:y:", "[-E] [-d DIRECTORY] [-h HEIGHT] [-w WIDTH] [-T TITLE] [COMMAND]",
     "Run a program of the sandbox in a box", ACTION_ANY_COUNT, ACTION_PANE | ACTION_SPAWNS,
     display_popup},
    {"respawn-pane", "respawnp", "c:k", "[-k] [COMMAND]", "Start a shell in a pane that has ended",
     ACTION_ANY_COUNT, ACTION_PANE, respawn_pane},
    {0},
};
