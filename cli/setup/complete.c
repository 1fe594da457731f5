/* What the shells' completion scripts ask. It sends no request: names are those last listed. */
#include "cli/context.h"
#include "cli/help.h"
#include "cli/output.h"
#include "client/sandbox/directory.h"
#include "core/base/text.h"
#include "fs/store/conflicts.h"

#include <string.h>

static void offer_options(const struct command_option *options)
{
    for (; options && options->name; options++)
        output_line("--%s", options->name);
}

static const struct command_option *option_named(const struct command *command, const char *word)
{
    const struct command_option *option = command->options;
    while (option && option->name &&
           !(text_starts_with(word, "--") && text_equals(word + 2, option->name)))
        option++;
    return option && option->name ? option : NULL;
}

static void offer_sandboxes(const struct client *client, const char *suffix)
{
    struct sandbox **all = directory_all(client);
    for (size_t i = 0; all[i]; i++)
        output_line("%s%s", sandbox_title(all[i]), suffix);
    free(all);
}

static void offer_conflicts(void)
{
    struct conflicts all = {0};
    conflicts_read(&all, NULL);
    for (size_t i = 0; i < all.count; i++)
        output_line("%s", all.items[i].id);
    conflicts_free(&all);
}

/* `form` is how the help shows what is due. Returns whether a local path would do too. */
static bool offer_for(const struct client *client, const char *form)
{
    const struct provider *provider = NULL;
    if (text_starts_with(form, "[PROVIDER") || text_equals(form, "PROVIDER")) {
        for (size_t i = 0; (provider = client_provider(client, i)); i++)
            output_line("%s", provider_name(provider));
    } else if (text_equals(form, "ID|PATH")) {
        offer_conflicts();
    } else if (text_starts_with(form, "SRC")) {
        offer_sandboxes(client, ":");
    } else if (text_starts_with(form + (*form == '['), "NAME") && !strstr(form, "@PROVIDER")) {
        offer_sandboxes(client, text_starts_with(form, "NAME:") ? ":" : "");
    }
    return strstr(form, "DIR") || text_starts_with(form, "SRC");
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    /* The last word is the one being typed. */
    const struct strings *words = &call->operands;
    const struct command *command = &command_top;
    const struct command_option *due = NULL;
    uint32_t operands = 0;
    for (size_t i = 0; i + 1 < words->count; i++) {
        const char *word = words->items[i];
        const struct command *inner = due ? NULL : command_find(command, word);
        if (text_equals(word, "--"))
            return 0;
        operands += !due && !inner && *word != '-';
        due = due ? NULL : option_named(command, word);
        due = due && due->value ? due : NULL;
        command = inner ? inner : command;
    }
    if (!due && words->items[words->count - 1][0] == '-') {
        offer_options(command->options);
        offer_options(help_common_options);
        return 1;
    }
    for (size_t i = 0; !due && command->subcommands && command->subcommands[i]; i++) {
        if (!command->subcommands[i]->hidden)
            output_line("%s", command->subcommands[i]->name);
    }
    const bool is_copy = command->operands && text_starts_with(command->operands, "SRC");
    const char *form = operands == 0 || is_copy ? command->operands : NULL;
    form = due ? due->value : form;
    struct client *client = NULL;
    return !form || context_client(task, call, &client, error) < 0 || !offer_for(client, form);
}

const struct command command_complete = {
    .name = "complete",
    .operands = "-- WORD...",
    .summary = "Print what may follow; exit with 0 if a local path may too",
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .hidden = true,
    .run = run,
};
