#include "cli/sandbox/provision/defaults.h"

#include "core/base/places.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>
#include <strings.h>

/* Not an option, since it is the same for every sandbox. */
static const struct command_option dotfiles = {.name = "dotfiles", .value = "DIR"};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && !text_equals(*names, name))
        names++;
    return *names != NULL;
}

static const struct command_option *option_named(const struct command *command, const char *key)
{
    for (const struct command_option *option = command->options; option->name; option++)
        if (strcasecmp(option->name, key) == 0)
            return option;
    return strcasecmp(dotfiles.name, key) == 0 ? &dotfiles : NULL;
}

static bool is_overruled(const struct invocation *call, const char *name)
{
    if (is_among(name, (const char *[]){"env", "exclude", NULL}))
        return false;
    if (is_among(name, (const char *[]){"copy", "clone", "branch", NULL}) &&
        (invocation_has(call, "copy") || invocation_has(call, "clone")))
        return true;
    return invocation_has(call, name);
}

static char *expand(const char *name, const char *value)
{
    const bool is_path = is_among(name, (const char *[]){"copy", "clone", "dotfiles", NULL});
    if (is_path && (text_starts_with(value, "~/") || text_equals(value, "~")))
        return mem_format("%s%s", places_home(), value + 1);
    return mem_string(value);
}

static int take(const struct invocation *call, const struct settings_entry *entry,
                struct strings *names, struct strings *values, struct error *error)
{
    const struct command_option *option = option_named(call->command, entry->key);
    if (!option)
        return error_set(error, EINVAL,
                         "[new] has no setting '%s': use dotfiles, or an option of 'easel new'",
                         entry->key);
    if (!*entry->value)
        return error_set(error, EINVAL, "%s: give a value or remove the line", option->name);
    bool is_on = true;
    if (!option->value && units_parse_switch(entry->value, &is_on, error) < 0)
        return error_prefix(error, -EINVAL, "%s", option->name);
    if (is_on && !is_overruled(call, option->name)) {
        strings_add(names, option->name);
        strings_adopt(values, expand(option->name, option->value ? entry->value : ""));
    }
    return 0;
}

int defaults_apply(struct invocation *call, const struct settings *settings, struct error *error)
{
    struct strings names = {0};
    struct strings values = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < settings->defaults_count; i++)
        if ((result = take(call, &settings->defaults[i], &names, &values, error)) < 0)
            settings_blame(settings, settings->defaults[i].line, result, error);
    strings_add_all(&names, call->option_names.items);
    strings_add_all(&values, call->option_values.items);
    strings_free(&call->option_names);
    strings_free(&call->option_values);
    call->option_names = names;
    call->option_values = values;
    return result;
}
