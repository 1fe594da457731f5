#include "mux/modes/ports.h"

#include "mux/layout/browse.h"
#include "mux/modes/menu.h"

enum { NAME_COLUMNS = 28, PROGRAM_COLUMNS = 46 };

/* An entry's item is its sandbox, and its number the port. */
static void add_port(struct ui *ui, struct menu *menu, struct sandbox *sandbox,
                     const struct port *port)
{
    struct menu_entry entry = {.item = sandbox, .number = port->number};
    const uint16_t local = browse_forwarded(ui->layout, sandbox, port->number);
    line_add(&entry.line, TONE_STRONG, " %s:%u ", sandbox_title(sandbox), port->number);
    line_pad(&entry.line, TONE_PLAIN, NAME_COLUMNS);
    line_add(&entry.line, TONE_PLAIN, "%s ", port->program);
    line_pad(&entry.line, TONE_PLAIN, PROGRAM_COLUMNS);
    if (local)
        line_add(&entry.line, TONE_GOOD, "at localhost:%u", local);
    menu_add(menu, entry);
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    LIST_EACH (source, &ui->layout->sources, struct source, link) {
        for (size_t i = 0; i < source->ports.count; i++)
            add_port(ui, menu, source->sandbox, &source->ports.items[i]);
    }
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || (chord != VT_KEY_ENTER && chord != 'o'))
        return false;
    char *url = mem_format("http://localhost:%u/", (unsigned)entry->number);
    browse_open(ui->layout, entry->item, url, NULL);
    free(url);
    menu_close(ui);
    return true;
}

void ports_show(struct ui *ui)
{
    static const struct menu_kind KIND = {
        .title = "Ports",
        .hints = "Enter forwards it and opens it in the browser   / filters   q closes",
        .when_empty = "Nothing listens.",
        .fill = fill,
        .take = take,
    };
    menu_open(ui, &KIND, NULL, NULL);
    const struct source *newest = source_with_new_port(ui->layout);
    if (newest)
        menu_select(ui, newest->sandbox, newest->new_port);
}
