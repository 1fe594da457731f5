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

/* In its window's name, its own, its title or its screen. */
static bool mentions(const struct pane *pane, const char *wanted)
{
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    struct buf text = {0};
    window_append_name(pane->window, &text);
    buf_append_byte(&text, '\n');
    pane_append_name(pane, &text);
    buf_append_byte(&text, '\n');
    buf_append(&text, screen->title.text.data, screen->title.text.length);
    for (int y = 0; y < screen->rows; y++) {
        buf_append_text(&text, y > 0 && screen->lines[y - 1]->wrapped ? "" : "\n");
        vt_row_append_text(screen->lines[y], 0, screen->columns, &text);
    }
    const bool found = strcasestr(buf_text(&text), wanted) != NULL;
    buf_free(&text);
    return found;
}

static void fill_windows(struct ui *ui, struct menu *menu, void *context)
{
    LIST_EACH (window, &ui->layout->windows, struct window, link) {
        for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf)) {
            if (!context || mentions(leaf->pane, context))
                add_pane(menu, leaf->pane);
        }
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

void lists_show_windows(struct ui *ui, const char *wanted)
{
    static const struct menu_kind KIND = {.title = "Windows",
                                          .hints = "Enter goes there   / filters   q closes",
                                          .when_empty = "There is none.",
                                          .fill = fill_windows,
                                          .take = take_window,
                                          .release = free};
    menu_open(ui, &KIND, mem_string(wanted), NULL);
    menu_select(ui, layout_pane(ui->layout), 0);
}
