#include "mux/modes/lists.h"

#include "mux/layout/window.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"

enum { WINDOW_COLUMNS = 32 };

static void fill_messages(struct ui *ui, struct menu *menu, void *context)
{
    const struct strings *log = &ui->display->messages.log;
    for (size_t i = log->count; i-- > 0;) {
        struct menu_entry entry = {.item = log->items[i]};
        line_add(&entry.line, TONE_PLAIN, " %s", log->items[i]);
        entry.detail = entry.line.width > ui->tty->columns ? mem_string(log->items[i]) : NULL;
        menu_add(menu, entry);
    }
}

static bool take_nothing(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    return false;
}

void lists_show_messages(struct ui *ui)
{
    static const struct menu_kind KIND = {.title = "Messages",
                                          .hints = "/ filters   q closes",
                                          .when_empty = "There has been none.",
                                          .fill = fill_messages,
                                          .take = take_nothing};
    menu_open(ui, &KIND, NULL, NULL);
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

static void fill_windows(struct ui *ui, struct menu *menu, void *context)
{
    LIST_EACH (window, &ui->layout->windows, struct window, link) {
        for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf))
            add_pane(menu, leaf->pane);
    }
}

static bool take_window(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    struct window *numbered =
        chord >= '0' && chord <= '9' ? window_numbered(ui->layout, (int)(chord - '0')) : NULL;
    if (numbered)
        window_select(numbered);
    else if (entry && chord == VT_KEY_ENTER)
        window_focus(entry->item);
    else
        return false;
    menu_close(ui);
    return true;
}

void lists_show_windows(struct ui *ui)
{
    static const struct menu_kind KIND = {.title = "Windows",
                                          .hints = "Enter goes there   / filters   q closes",
                                          .when_empty = "None is open.",
                                          .fill = fill_windows,
                                          .take = take_window};
    menu_open(ui, &KIND, NULL, NULL);
    menu_select(ui, layout_pane(ui->layout), 0);
}
