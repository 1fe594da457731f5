#include "mux/dialog/lists.h"

#include "mux/actions/actions.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/prompt.h"
#include "mux/state.h"
#include "mux/window.h"

enum { KEY_COLUMNS = 13, COMMAND_COLUMNS = 44, NAME_COLUMNS = 18, WINDOW_COLUMNS = 32 };

static const char *const COPY_KEYS[][2] = {
    {"hjkl w b e 0 $ g G, or emacs's", "Move"},
    {"PageUp PageDown C-u C-d", "Scroll"},
    {"/ ? n N, or C-s C-r", "Search"},
    {"Space v V R, or C-Space", "Select text, lines or a block"},
    {"Enter y, or M-w", "Copy and leave"},
    {"q Escape", "Leave"},
};

static void add_key(struct menu *menu, size_t number, const char *keys, const char *command,
                    const char *summary)
{
    struct menu_entry entry = {.number = number};
    line_add(&entry.line, TONE_STRONG, " %s ", keys);
    line_pad(&entry.line, TONE_PLAIN, KEY_COLUMNS);
    line_add(&entry.line, TONE_PLAIN, "%s ", command);
    line_pad(&entry.line, TONE_PLAIN, COMMAND_COLUMNS);
    line_add(&entry.line, TONE_FAINT, "%s", summary);
    menu_add(menu, entry);
}

static void fill_keys(struct mux *mux, struct menu *menu, void *context)
{
    for (size_t i = 0; i < mux->config.bindings.count; i++) {
        const struct binding *binding = &mux->config.bindings.items[i];
        struct buf keys = {0};
        keys_append_name(mux, binding, &keys);
        add_key(menu, i, buf_text(&keys), binding->command, actions_summary(binding->command));
        buf_free(&keys);
    }
    for (size_t i = 0; i < COUNT_OF(COPY_KEYS); i++)
        add_key(menu, mux->config.bindings.count + i, "copy mode", COPY_KEYS[i][0],
                COPY_KEYS[i][1]);
}

static bool take_key(struct mux *mux, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER || entry->number >= mux->config.bindings.count)
        return false;
    const char *command = mux->config.bindings.items[entry->number].command;
    menu_close(mux);
    actions_run(mux, command);
    return true;
}

void lists_show_keys(struct mux *mux)
{
    static const struct menu_kind KIND = {.title = "Keys",
                                          .hints = "Enter runs   / filters   q closes",
                                          .when_empty = "",
                                          .fill = fill_keys,
                                          .take = take_key};
    menu_open(mux, &KIND, NULL, NULL);
}

static void fill_commands(struct mux *mux, struct menu *menu, void *context)
{
    const struct action *action = NULL;
    for (size_t i = 0; (action = actions_at(i)); i++) {
        struct menu_entry entry = {.number = i,
                                   .detail = mem_format("%s %s", action->name, action->usage)};
        line_add(&entry.line, TONE_STRONG, " %s ", action->name);
        line_pad(&entry.line, TONE_PLAIN, NAME_COLUMNS);
        line_add(&entry.line, TONE_PLAIN, "%s", action->summary);
        menu_add(menu, entry);
    }
}

static bool take_command(struct mux *mux, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER)
        return false;
    char *start = mem_format("%s ", actions_at(entry->number)->name);
    menu_close(mux);
    prompt_for_command(mux, start);
    free(start);
    return true;
}

void lists_show_commands(struct mux *mux)
{
    static const struct menu_kind KIND = {.title = "Commands",
                                          .hints = "Enter prompts   / filters   q closes",
                                          .when_empty = "",
                                          .fill = fill_commands,
                                          .take = take_command};
    menu_open(mux, &KIND, NULL, NULL);
}

static void fill_messages(struct mux *mux, struct menu *menu, void *context)
{
    const struct strings *log = &mux->messages.log;
    for (size_t i = log->count; i-- > 0;) {
        struct menu_entry entry = {.item = log->items[i]};
        line_add(&entry.line, TONE_PLAIN, " %s", log->items[i]);
        entry.detail = entry.line.width > mux->tty.columns ? mem_string(log->items[i]) : NULL;
        menu_add(menu, entry);
    }
}

static bool take_nothing(struct mux *mux, const struct menu_entry *entry, uint32_t chord)
{
    return false;
}

void lists_show_messages(struct mux *mux)
{
    static const struct menu_kind KIND = {.title = "Messages",
                                          .hints = "/ filters   q closes",
                                          .when_empty = "There has been none.",
                                          .fill = fill_messages,
                                          .take = take_nothing};
    menu_open(mux, &KIND, NULL, NULL);
}

static void add_pane(struct menu *menu, struct pane *pane)
{
    const struct term_status *status = terminal_status(pane->terminal);
    struct menu_entry entry = {.item = pane};
    line_add(&entry.line, TONE_STRONG, " %d: %s%s", pane->window->number,
             pane->window->name ? pane->window->name : "", pane->window->name ? " " : "");
    line_add(&entry.line, TONE_PLAIN, "%s:%s ", sandbox_title(pane->sandbox), status->name);
    line_pad(&entry.line, TONE_PLAIN, WINDOW_COLUMNS);
    line_add_status(&entry.line, status);
    menu_add(menu, entry);
}

static void fill_windows(struct mux *mux, struct menu *menu, void *context)
{
    LIST_EACH (window, &mux->windows, struct window, link) {
        for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf))
            add_pane(menu, leaf->pane);
    }
}

static bool take_window(struct mux *mux, const struct menu_entry *entry, uint32_t chord)
{
    struct window *numbered =
        chord >= '0' && chord <= '9' ? window_numbered(mux, (int)(chord - '0')) : NULL;
    if (numbered)
        window_select(numbered);
    else if (entry && chord == VT_KEY_ENTER)
        window_focus(entry->item);
    else
        return false;
    menu_close(mux);
    return true;
}

void lists_show_windows(struct mux *mux)
{
    static const struct menu_kind KIND = {.title = "Windows",
                                          .hints = "Enter goes there   / filters   q closes",
                                          .when_empty = "None is open.",
                                          .fill = fill_windows,
                                          .take = take_window};
    menu_open(mux, &KIND, NULL, NULL);
    menu_select(mux, mux_pane(mux), 0);
}
