#include "mux/modes/inbox.h"

#include "client/sandbox/directory.h"
#include "client/terminals/inbox.h"
#include "mux/layout/attention.h"
#include "mux/modes/menu.h"
#include "mux/modes/review.h"

enum { NAME_COLUMNS = 24, AGE_MS = 1000 };

/* An entry's item is its sandbox, and its number the terminal's id. */
static void add_entry(struct menu *menu, const struct inbox_entry *waiting)
{
    const struct term_status *status = waiting->status;
    struct menu_entry entry = {.item = waiting->sandbox, .number = status->id};
    struct buf age = {0};
    inbox_append_age(status, &age);
    line_add(&entry.line, TONE_STRONG, " %s:%s ", sandbox_title(waiting->sandbox), status->name);
    line_pad(&entry.line, TONE_PLAIN, NAME_COLUMNS);
    line_add(&entry.line, TONE_FAINT, "%4s %-9s", buf_text(&age),
             sandbox_state(waiting->sandbox) == SANDBOX_SUSPENDED ? "sleeping" : "");
    line_add_status(&entry.line, status);
    menu_add(menu, entry);
    buf_free(&age);
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    struct inbox inbox = {0};
    for (struct waiter waiter = {0}; attention_next_terminal(ui->layout, &waiter);)
        inbox_consider(&inbox, waiter.source->sandbox, waiter.status);
    for (size_t i = 0; i < inbox.count; i++)
        add_entry(menu, &inbox.entries[i]);
    free(inbox.entries);
    display_redraw_at(ui->display, clock_ms() + AGE_MS);
}

static bool find(const struct ui *ui, const struct menu_entry *entry, struct waiter *waiter)
{
    *waiter = (struct waiter){0};
    while (entry && attention_next_terminal(ui->layout, waiter)) {
        if (waiter->source->sandbox == entry->item && waiter->status->id == entry->number)
            return true;
    }
    return false;
}

/* Its last rows that are not blank, which is where a question is. */
static void append_end(const struct vt_screen *screen, int rows, int columns, struct buf *text)
{
    int first = screen->rows;
    while (first > 0 && rows > 0)
        rows -= vt_row_text_length(screen->lines[--first]) > 0;
    for (int y = first; y < screen->rows; y++) {
        const int length = SMALLER(vt_row_text_length(screen->lines[y]), columns - 1);
        if (length <= 0)
            continue;
        vt_row_append_text(screen->lines[y], 0, length, text);
        buf_append_byte(text, '\n');
    }
}

static char *preview(struct ui *ui, const struct menu_entry *entry, int rows)
{
    struct waiter waiter;
    struct buf text = {0};
    if (!find(ui, entry, &waiter))
        return buf_take(&text);
    struct strings question = {0};
    chrome_wrap(waiter.status->message, ui->tty->columns, rows / 4, &question);
    for (size_t i = 0; i < question.count; i++)
        buf_printf(&text, "%s\n", question.items[i]);
    for (int x = 0; x < ui->tty->columns - 1; x++)
        buf_append_byte(&text, '-');
    buf_append_byte(&text, '\n');
    const struct pane *pane = pane_find(ui->layout, entry->item, entry->number);
    const struct vt_screen *screen = pane ? terminal_screen(pane->terminal)
                                          : roster_screen(waiter.source->roster, entry->number);
    append_end(screen, rows - 1 - (int)question.count, ui->tty->columns, &text);
    shown_add(&ui->display->shown, buf_text(&text), text.length);
    strings_free(&question);
    return buf_take(&text);
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    struct waiter waiter;
    struct error error;
    if ((chord != VT_KEY_ENTER && chord != 'v') || !find(ui, entry, &waiter))
        return false;
    if (chord == 'v')
        review_show(ui, waiter.source->sandbox);
    else if (window_show_terminal(ui->layout, waiter.source->sandbox, waiter.status,
                                  &(struct placement){0}, &error) < 0)
        messages_show(ui->display, "%s", error.text);
    else
        menu_close(ui);
    return true;
}

void inbox_show(struct ui *ui)
{
    static const struct menu_kind KIND = {
        .title = "Inbox",
        .hints = "Enter goes there   v reviews its changes   / filters   q closes",
        .when_empty = "Nobody is waiting.",
        .fill = fill,
        .take = take,
        .preview = preview,
    };
    directory_refresh(ui->layout->client, 0);
    menu_open(ui, &KIND, NULL, NULL);
}
