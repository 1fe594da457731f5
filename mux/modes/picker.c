#include "mux/modes/picker.h"

#include "client/sandbox/directory.h"
#include "client/sandbox/provider.h"
#include "mux/layout/source.h"
#include "mux/layout/window.h"
#include "mux/modes/chord.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"
#include "mux/modes/prompt.h"

enum { LISTING_MS = 5000, NAME_COLUMNS = 28, STATE_COLUMNS = 40 };

/* An entry's item is its sandbox, and its number a terminal's id or 0. Without an item: */
enum { ENTRY_NEW = 1, ENTRY_PROVIDER };

static void add_terminal(struct menu *menu, struct sandbox *sandbox,
                         const struct term_status *status)
{
    struct menu_entry entry = {.item = sandbox, .number = status->id};
    line_add(&entry.line, TONE_PLAIN, "   %s:%s ", sandbox_title(sandbox), status->name);
    line_pad(&entry.line, TONE_PLAIN, NAME_COLUMNS);
    line_add_status(&entry.line, status);
    entry.detail = *status->message ? mem_string(status->message) : NULL;
    menu_add(menu, entry);
}

static void add_sandbox(struct ui *ui, struct menu *menu, struct sandbox *sandbox)
{
    const enum sandbox_state state = sandbox_state(sandbox);
    const struct source *source = source_find(ui->layout, sandbox);
    struct menu_entry entry = {.item = sandbox};
    line_add(&entry.line, TONE_STRONG, " %s ", sandbox_title(sandbox));
    line_pad(&entry.line, TONE_PLAIN, NAME_COLUMNS);
    line_add(&entry.line, state == SANDBOX_RUNNING ? TONE_GOOD : TONE_PLAIN, "%s",
             sandbox_state_name(state));
    line_pad(&entry.line, TONE_PLAIN, STATE_COLUMNS);
    line_add(&entry.line, TONE_FAINT, "%s", provider_name(sandbox_provider(sandbox)));
    if (source && *roster_problem(source->roster)) {
        entry.detail = mem_string(roster_problem(source->roster));
        line_add(&entry.line, TONE_BAD, "  %s", entry.detail);
    }
    menu_add(menu, entry);
    if (!source)
        return;
    for (size_t i = 0; i < roster_count(source->roster); i++)
        add_terminal(menu, sandbox, roster_entry(source->roster, i));
    LIST_EACH (pane, &ui->layout->panes, struct pane, link) {
        if (pane->sandbox == sandbox && terminal_is_temporary(pane->terminal))
            add_terminal(menu, sandbox, terminal_status(pane->terminal));
    }
}

static void add_provider_news(struct menu *menu, const struct provider *provider, size_t index)
{
    const struct error *problem = provider_problem(provider);
    struct menu_entry entry = {.number = ENTRY_PROVIDER + index};
    if (problem) {
        entry.detail = mem_string(problem->text);
        line_add(&entry.line, TONE_BAD, " %s", problem->text);
    } else if (provider_is_refreshing(provider) && !provider_sandbox(provider, 0)) {
        line_add(&entry.line, TONE_FAINT, " %s: listing...", provider_name(provider));
    } else {
        return;
    }
    menu_add(menu, entry);
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    directory_refresh(ui->layout->client, LISTING_MS);
    display_redraw_at(ui->display, clock_ms() + LISTING_MS + 1);
    struct sandbox **all = directory_all(ui->layout->client);
    for (size_t i = 0; all[i]; i++)
        add_sandbox(ui, menu, all[i]);
    free(all);
    struct menu_entry creation = {.number = ENTRY_NEW, .unfiltered = true};
    line_add(&creation.line, TONE_PLAIN, " + create a sandbox");
    menu_add(menu, creation);
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(ui->layout->client, i)); i++)
        add_provider_news(menu, provider, i);
}

static const struct term_status *terminal_of(const struct ui *ui, const struct menu_entry *entry)
{
    const struct source *source = source_find(ui->layout, entry->item);
    for (size_t i = 0; source && entry->number && i < roster_count(source->roster); i++) {
        if (roster_entry(source->roster, i)->id == entry->number)
            return roster_entry(source->roster, i);
    }
    const struct pane *pane =
        entry->number ? pane_find(ui->layout, entry->item, entry->number) : NULL;
    return pane ? terminal_status(pane->terminal) : NULL;
}

static int open_entry(struct ui *ui, const struct menu_entry *entry, uint32_t chord,
                      struct error *error)
{
    const bool splits = chord == CHORD_CTRL('v') || chord == CHORD_CTRL('s');
    const struct placement placement = {
        .kind = splits ? PLACE_SPLITTING_PANE : PLACE_IN_NEW_WINDOW,
        .stacked = chord == CHORD_CTRL('s'),
    };
    const struct term_status *terminal = terminal_of(ui, entry);
    const struct pane *shown = pane_find_named(ui->layout, entry->item, NULL);
    if (!terminal && shown && chord == VT_KEY_ENTER)
        terminal = terminal_status(shown->terminal);
    if (terminal && chord != CHORD_CTRL('t'))
        return window_show_terminal(ui->layout, entry->item, terminal, &placement, error);
    const bool fresh = shown || chord == CHORD_CTRL('t');
    const struct pane_request request = {
        .sandbox = entry->item,
        .opening = fresh ? TERMINAL_CREATE : TERMINAL_ATTACH_OR_CREATE,
    };
    return window_open_pane(ui->layout, &request, &placement, error);
}

/* By provider and id, which no label can imitate. */
static void run_on(struct ui *ui, const struct menu_entry *entry, const char *command,
                   const char *terminal)
{
    struct strings words = {0};
    const char *provider = provider_name(sandbox_provider(entry->item));
    const char *all[] = {command, "-p", provider, "--", sandbox_id(entry->item), terminal, NULL};
    strings_add_all(&words, (char *const *)all);
    ui->commands.run_words(ui, &words);
    strings_free(&words);
}

static bool take_for_sandbox(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    const struct term_status *terminal = terminal_of(ui, entry);
    struct error error;
    switch (chord) {
    case VT_KEY_ENTER:
    case CHORD_CTRL('v'):
    case CHORD_CTRL('s'):
    case CHORD_CTRL('t'):
        if (open_entry(ui, entry, chord, &error) < 0)
            messages_show(ui->display, "%s", error.text);
        else
            menu_close(ui);
        return true;
    case CHORD_CTRL('z'):
    case CHORD_CTRL('r'):
        run_on(ui, entry, chord == CHORD_CTRL('z') ? "suspend-sandbox" : "resume-sandbox", NULL);
        return true;
    case CHORD_CTRL('x'):
        if (terminal)
            run_on(ui, entry, "kill-terminal", terminal->name);
        else if (entry->number == 0)
            run_on(ui, entry, "delete-sandbox", NULL);
        return true;
    default:
        return false;
    }
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (entry && entry->item && take_for_sandbox(ui, entry, chord))
        return true;
    bool on_creation = entry && !entry->item && entry->number == ENTRY_NEW;
    if (chord != CHORD_CTRL('o') && !(on_creation && chord == VT_KEY_ENTER))
        return false;
    prompt_for_word(ui, "new sandbox, NAME or NAME@PROVIDER", on_creation ? menu_filter(ui) : "",
                    (const char *[]){"create-sandbox", "--", NULL});
    return true;
}

void picker_show(struct ui *ui)
{
    static const struct menu_kind KIND = {
        .title = "Sandboxes",
        .hints = "Enter open   C-v open beside   C-s open below   C-t new terminal   Esc close\n"
                 "C-o create   C-z suspend   C-r resume   C-x delete",
        .when_empty = "",
        .filters_at_once = true,
        .fill = fill,
        .take = take,
    };
    directory_refresh(ui->layout->client, 0);
    menu_open(ui, &KIND, NULL, NULL);
    if (layout_pane(ui->layout))
        menu_select(ui, layout_pane(ui->layout)->sandbox, 0);
}
