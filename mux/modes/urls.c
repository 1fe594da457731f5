#include "mux/modes/urls.h"

#include "client/terminals/scrollback.h"
#include "mux/display/desktop.h"
#include "mux/layout/browse.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"
#include "mux/modes/url_finder.h"

#include <xxhash.h>

enum { HISTORY_LINES = 1000 };

struct urls {
    struct sandbox *sandbox; /* NULL for a pane on the laptop */
    struct scrollback *scrollback;
    uint64_t read_from;
    struct strings found;
};

/* What is on the screen is listed at once, and history is added as it arrives. */
static void read_new_lines(struct urls *urls)
{
    const struct scrollback_range range = scrollback_range(urls->scrollback);
    const uint64_t wanted = range.screen - SMALLER(range.screen - range.first, HISTORY_LINES);
    const uint64_t from = LARGER(wanted, range.loaded);
    scrollback_line(urls->scrollback, wanted);
    if (from == urls->read_from)
        return;
    urls->read_from = from;
    struct buf text = {0};
    for (uint64_t line = from; line < range.end; line++)
        url_finder_add_row(&text, scrollback_line(urls->scrollback, line), range.columns);
    strings_free(&urls->found);
    url_finder_finish(&text, &urls->found);
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    struct urls *urls = context;
    read_new_lines(urls);
    for (size_t i = 0; i < urls->found.count; i++) {
        const char *url = urls->found.items[i];
        struct menu_entry entry = {.detail = mem_string(url),
                                   .item = urls->sandbox,
                                   .number = XXH3_64bits(url, strlen(url))};
        line_add(&entry.line, TONE_PLAIN, " %s", url);
        menu_add(menu, entry);
    }
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry)
        return false;
    struct error error;
    if (chord == 'o' || chord == VT_KEY_TAB) {
        if (!entry->item)
            desktop_open(ui->display, entry->detail);
        else if (browse_open(ui->layout, entry->item, entry->detail, &error) < 0)
            messages_show(ui->display, "%s", error.text);
    } else if (chord == VT_KEY_ENTER || chord == 'y' || chord == 'c') {
        clipboard_copy(ui->display, &(struct buf){.data = (uint8_t *)entry->detail,
                                                  .length = strlen(entry->detail)});
    } else {
        return false;
    }
    menu_close(ui);
    return true;
}

static void release(void *context)
{
    struct urls *urls = context;
    scrollback_close(urls->scrollback);
    strings_free(&urls->found);
    free(urls);
}

void urls_show(struct ui *ui, struct pane *pane)
{
    static const struct menu_kind KIND = {
        .title = "URLs",
        .hints = "Enter copies   o or Tab opens in the browser   / filters   q closes",
        .when_empty = "The pane shows none.",
        .fill = fill,
        .take = take,
        .release = release,
    };
    mode_close_all(ui, pane); /* a terminal has one scrollback at a time */
    struct urls *urls = MEM_NEW(struct urls);
    *urls = (struct urls){.sandbox = pane->on_laptop ? NULL : pane->sandbox,
                          .scrollback = scrollback_open(pane->terminal),
                          .read_from = UINT64_MAX};
    menu_open(ui, &KIND, urls, pane);
}
