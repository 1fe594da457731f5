#include "mux/modes/tree.h"

#include "client/sandbox/provider.h"
#include "core/base/text.h"
#include "mux/layout/sessions.h"
#include "mux/modes/menu.h"
#include "mux/modes/picker.h"

/* An entry's item is its session's record, and its number 0 or one more than a window's. */

static void add_panes(const struct ui *ui, const cJSON *tiles, struct line *line)
{
    const cJSON *tile = NULL;
    cJSON_ArrayForEach (tile, tiles) {
        const char *id = json_text(tile, "sandbox");
        const char *owner = json_text(tile, "provider");
        const char *terminal = json_text(tile, "terminal");
        struct provider *provider = NULL;
        add_panes(ui, cJSON_GetObjectItem(tile, "tiles"), line);
        if (!id || !owner || client_provider_named(ui->layout->client, owner, &provider, NULL) < 0)
            continue;
        const struct sandbox *sandbox = provider_sandbox_by_id(provider, id);
        line_add(
            line, TONE_FAINT, " %s%s%s%s", cJSON_HasObjectItem(tile, "laptop") ? "laptop/" : "",
            sandbox ? sandbox_title(sandbox) : id, terminal ? ":" : "", terminal ? terminal : "");
    }
}

static void add_session(const struct ui *ui, struct menu *menu, cJSON *record)
{
    const cJSON *windows = cJSON_GetObjectItem(record, "windows");
    const int count = cJSON_GetArraySize(windows);
    struct menu_entry heading = {.item = record};
    line_add(&heading.line, TONE_STRONG, " %s", record->string);
    line_add(&heading.line, TONE_PLAIN, ": %d window%s%s", count, count == 1 ? "" : "s",
             text_equals(record->string, store_session(&ui->layout->store)) ? " (attached)" : "");
    menu_add(menu, heading);
    const cJSON *window = NULL;
    cJSON_ArrayForEach (window, windows) {
        const int number = (int)json_integer(window, "number", 0);
        const char *name = json_text(window, "name");
        struct menu_entry entry = {.item = record, .number = (uint64_t)number + 1};
        line_add(&entry.line, TONE_PLAIN, "   %s:%d %s", record->string, number, name ? name : "");
        add_panes(ui, cJSON_GetObjectItem(window, "tiles"), &entry.line);
        menu_add(menu, entry);
    }
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    cJSON *record = NULL;
    cJSON_ArrayForEach (record, (cJSON *)context)
        add_session(ui, menu, record);
    struct menu_entry more = {.unfiltered = true};
    line_add(&more.line, TONE_PLAIN, " > all sandboxes and terminals");
    menu_add(menu, more);
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER)
        return false;
    if (!entry->item) {
        picker_show(ui);
        return true;
    }
    const char *session = ((const cJSON *)entry->item)->string;
    struct strings words = {0};
    strings_add_all(&words, (char *[]){"switch-client", "-t", NULL});
    strings_adopt(&words, entry->number ? mem_format("%s:%d", session, (int)(entry->number - 1))
                                        : mem_format("%s:", session));
    menu_close(ui);
    ui->commands.run_words(ui, &words);
    strings_free(&words);
    return true;
}

static void release(void *context)
{
    cJSON_Delete(context);
}

void tree_show(struct ui *ui)
{
    static const struct menu_kind KIND = {.title = "Sessions",
                                          .hints = "Enter goes there   / filters   q closes",
                                          .when_empty = "",
                                          .fill = fill,
                                          .take = take,
                                          .release = release};
    const char *own = store_session(&ui->layout->store);
    cJSON *records = mem_require(cJSON_CreateObject());
    struct strings names = {0};
    strings_add(&names, own);
    sessions_list(&names);
    for (size_t i = 0; i < names.count; i++) {
        cJSON *record = text_equals(names.items[i], own) ? record_of(ui->layout) : NULL;
        if (record || sessions_read(names.items[i], &record) == SESSION_READ)
            cJSON_AddItemToObject(records, names.items[i], record);
    }
    strings_free(&names);
    menu_open(ui, &KIND, records, NULL);
    menu_select(ui, cJSON_GetObjectItemCaseSensitive(records, own), 0);
}
