#include "cli/invocation.h"

#include "cli/help.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>

static const struct command_option *find_in(const struct command_option *options, const char *word)
{
    const size_t length = strcspn(word + 2, "=");
    for (; options && options->name; options++) {
        if (word[1] == '-'
                ? strlen(options->name) == length && strncmp(options->name, word + 2, length) == 0
                : word[1] == options->letter && !word[2])
            return options;
    }
    return NULL;
}

/* Moves `*at` past the option's value, if that is a word of its own. */
static int take_option(struct invocation *call, char *const **at, struct error *error)
{
    const char *word = **at;
    const struct command_option *option = find_in(call->command->options, word);
    if (!option)
        option = find_in(help_common_options, word);
    const bool may_be_program = call->command->takes_program && call->operands.count > 1;
    /* Only the name is quoted: a value may be a secret. */
    if (!option)
        return invocation_misuse(call, error, "there is no option %.*s%s", (int)strcspn(word, "="),
                                 word, may_be_program ? "; put -- before a program to run" : "");
    const char *value = strchr(word, '=');
    if (value && !option->value)
        return invocation_misuse(call, error, "--%s takes no value", option->name);
    if (value)
        value++;
    else if (option->value && !(value = *++*at))
        return invocation_misuse(call, error, "--%s needs %s after it", option->name,
                                 option->value);
    strings_add(&call->option_names, option->name);
    strings_add(&call->option_values, value ? value : "");
    return 0;
}

static int take_operand(struct invocation *call, const char *word, struct error *error)
{
    if (!call->command->subcommands || call->operands.count > 0) {
        strings_add(&call->operands, word);
        return 0;
    }
    const struct command *choice = command_find(call->command, word);
    if (!choice)
        return invocation_misuse(call, error, "there is no command '%s'", word);
    char *title = mem_format("%s %s", call->title, word);
    free(call->title);
    call->title = title;
    call->command = choice;
    return 0;
}

static int check_complete(struct invocation *call, struct error *error)
{
    const struct command *command = call->command;
    if (invocation_has(call, "help") || invocation_has(call, "version"))
        return 0;
    if (!command->run)
        return invocation_misuse(call, error, "a command is missing");
    if (call->operands.count < command->least_operands)
        return invocation_misuse(call, error, "too few arguments: it takes %s", command->operands);
    if (call->operands.count > command->most_operands)
        return invocation_misuse(call, error, "too many arguments: it takes %s",
                                 command->operands ? command->operands : "none");
    return 0;
}

int invocation_parse(struct invocation *call, char *const *arguments, struct error *error)
{
    *call = (struct invocation){.command = &command_top, .title = mem_string(command_top.name)};
    for (char *const *at = arguments; *at; at++) {
        if (text_equals(*at, "--")) {
            strings_add_all(call->command->takes_program ? &call->program : &call->operands,
                            at + 1);
            break;
        }
        const bool is_option = (*at)[0] == '-' && (*at)[1];
        const int result =
            is_option ? take_option(call, &at, error) : take_operand(call, *at, error);
        if (result < 0)
            return result;
    }
    return check_complete(call, error);
}

void invocation_free(struct invocation *call)
{
    free(call->title);
    strings_free(&call->operands);
    strings_free(&call->program);
    strings_free(&call->option_names);
    strings_free(&call->option_values);
}

bool invocation_has(const struct invocation *call, const char *option)
{
    return strings_contain(&call->option_names, option);
}

const char *invocation_value(const struct invocation *call, const char *option)
{
    for (size_t i = call->option_names.count; i-- > 0;) {
        if (text_equals(call->option_names.items[i], option))
            return call->option_values.items[i];
    }
    return NULL;
}

void invocation_values(const struct invocation *call, const char *option, struct strings *values)
{
    for (size_t i = 0; i < call->option_names.count; i++) {
        if (text_equals(call->option_names.items[i], option))
            strings_add(values, call->option_values.items[i]);
    }
}

int invocation_duration(struct invocation *call, const char *option, int64_t *milliseconds,
                        struct error *error)
{
    const char *text = invocation_value(call, option);
    if (!text || units_parse_duration(text, milliseconds, error) == 0)
        return 0;
    call->wrong_usage = true;
    return error_prefix(error, -EINVAL, "--%s", option);
}

const char *invocation_operand(const struct invocation *call, size_t index)
{
    return index < call->operands.count ? call->operands.items[index] : NULL;
}
