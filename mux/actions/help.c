/* Commands that list the keys and the commands. */
#include "mux/actions/actions.h"
#include "mux/modes/menu.h"
#include "mux/modes/prompt.h"

enum { KEY_COLUMNS = 13, COMMAND_COLUMNS = 44, NAME_COLUMNS = 18 };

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

static void fill_keys(struct ui *ui, struct menu *menu, void *context)
{
    for (size_t i = 0; i < ui->config->bindings.count; i++) {
        const struct binding *binding = &ui->config->bindings.items[i];
        struct buf keys = {0};
        config_append_keys(ui->config, binding, &keys);
        add_key(menu, i, buf_text(&keys), binding->command, actions_summary(binding->command));
        buf_free(&keys);
    }
    size_t number = ui->config->bindings.count;
    for (const struct mode_kind *const *kind = mode_table; *kind; kind++) {
        for (const struct mode_key *key = (*kind)->keys; key && key->keys; key++)
            add_key(menu, number++, (*kind)->name, key->keys, key->effect);
    }
}

static bool take_key(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER || entry->number >= ui->config->bindings.count)
        return false;
    const char *command = ui->config->bindings.items[entry->number].command;
    menu_close(ui);
    actions_run(ui, command);
    return true;
}

static int list_keys(struct ui *ui, const struct action_call *call, struct error *error)
{
    static const struct menu_kind KIND = {.title = "Keys",
                                          .hints = "Enter runs   / filters   q closes",
                                          .when_empty = "",
                                          .fill = fill_keys,
                                          .take = take_key};
    menu_open(ui, &KIND, NULL, NULL);
    return 0;
}

static void fill_commands(struct ui *ui, struct menu *menu, void *context)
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

static bool take_command(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER)
        return false;
    char *start = mem_format("%s ", actions_at(entry->number)->name);
    menu_close(ui);
    prompt_for_command(ui, start);
    free(start);
    return true;
}

static int list_commands(struct ui *ui, const struct action_call *call, struct error *error)
{
    static const struct menu_kind KIND = {.title = "Commands",
                                          .hints = "Enter prompts   / filters   q closes",
                                          .when_empty = "",
                                          .fill = fill_commands,
                                          .take = take_command};
    menu_open(ui, &KIND, NULL, NULL);
    return 0;
}

const struct action help_actions[] = {
    {"list-keys", "lsk", "", "", "List the keys", 0, ACTION_ANYTIME, list_keys},
    {"list-commands", "lscm", "", "", "List the commands", 0, ACTION_ANYTIME, list_commands},
    {0},
};
