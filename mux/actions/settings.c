/* Commands that change settings and keys. They last as long as the screen. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/actions/conf.h"
#include "mux/config/words.h"
#include "mux/format/scope.h"

#include <glob.h>

static int synchronize(struct ui *ui, const char *value, struct error *error)
{
    struct window *window = ui ? ui->layout->current : NULL;
    bool on = !window || !window->synchronized;
    const int result = value ? units_parse_switch(value, &on, error) : 0;
    if (result == 0 && window) {
        window->synchronized = on;
        messages_show(ui->display, "synchronize-panes is %s", on ? "on" : "off");
    }
    return result;
}

/* The #() lines in a format. */
static int check_shell_lines(const char *format, struct error *error)
{
    int result = 0;
    for (; result == 0 && (format = strstr(format, "#(")); format++) {
        char *line = mem_copy(format, strcspn(format, ")"));
        result = shell_line_check(line, error);
        free(line);
    }
    return result;
}

static int change(struct config *config, const struct action_call *call, struct error *error)
{
    const char *name = call->operands[0];
    const char *typed = call->operands[1];
    const char *old = options_find(&config->options, name);
    if (call->options['u'])
        return options_unset(&config->options, name)
                   ? 0
                   : error_set(error, EINVAL, "%s cannot be unset: give it a value", name);
    if (call->options['o'] && *name == '@' && old)
        return 0;
    /* Without a pane, so that no text of a sandbox becomes a format. */
    char *value = typed && call->options['F'] ? scope_text((struct scope){.config = config}, typed)
                                              : mem_string(typed);
    char *joined = value && old && call->options['a']
                       ? mem_format("%s%s%s", old, options_is_style(name) ? "," : "", value)
                       : NULL;
    int result = value ? check_shell_lines(value, error) : 0;
    if (result == 0 &&
        (result = config_set(config, name, joined ? joined : value, error)) == -ENOENT &&
        call->script->is_from_file)
        error_format(error, ENOENT, "easel has no option %s", name);
    free(joined);
    free(value);
    return result;
}

static int set_option(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return error_set(error, EINVAL, "name a setting and its value: set mouse off");
    if (text_equals(call->operands[0], "@plugin") || text_equals(call->operands[0], "@tpm_plugins"))
        return error_set(error, ENOTSUP, "it needs a plug-in");
    if (text_equals(call->operands[0], "synchronize-panes"))
        return synchronize(ui, call->options['u'] ? "off" : call->operands[1], error);
    struct config trial = {0};
    const int result = change(call->script->config ? call->script->config : &trial, call, error);
    config_free(&trial);
    if (ui)
        display_repaint(ui->display);
    return result;
}

static int set_environment(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct config *config = call->script->config;
    if (call->count != 2 || strchr(call->operands[0], '='))
        return error_set(error, EINVAL, "name a variable and its value");
    if (config)
        strings_set_variable(&config->environment,
                             mem_format("%s=%s", call->operands[0], call->operands[1]));
    return 0;
}

/* Before tmux 2.4, -t named a table of copy mode, and what followed was one of its actions. */
static int choose_table(const struct action_call *call, char **table, struct error *error)
{
    const char *old = call->options['t'];
    if (old && !text_equals(old, "vi-copy") && !text_equals(old, "emacs-copy"))
        return error_set(error, EINVAL, "there is no table %s", old);
    if (old)
        *table = *old == 'v' ? BINDINGS_COPY_VI : BINDINGS_COPY_EMACS;
    else if (call->options['T'])
        *table = (char *)call->options['T'];
    else
        *table = call->options['n'] ? BINDINGS_ROOT : BINDINGS_PREFIX;
    return 0;
}

static int bind_key(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct binding binding = {.repeats = call->options['r']};
    int result = choose_table(call, &binding.table, error);
    if (result < 0 || (result = bindings_parse_key(call->count > 0 ? call->operands[0] : "",
                                                   &binding.key, error)) < 0)
        return result;
    struct buf command = {0};
    buf_append_text(&command, call->options['t'] && call->count > 1 ? "send-keys -X " : "");
    words_append_commands(&command, call->operands + 1);
    binding.command = buf_text(&command);
    const struct script trial = {.depth = call->script->depth,
                                 .is_from_file = call->script->is_from_file};
    if (!bindings_is_nothing(binding.command))
        result = actions_run_inside(NULL, &trial, binding.command, error);
    if (result == 0 && call->script->config)
        bindings_set(&call->script->config->bindings, &binding);
    buf_free(&command);
    return result;
}

static int unbind_key(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (!call->options['a'])
        return bind_key(ui, call, error);
    char *table = NULL;
    const int result = choose_table(call, &table, error);
    if (result == 0 && call->script->config)
        bindings_clear(&call->script->config->bindings, table);
    return result;
}

static int source_file(struct ui *ui, const struct action_call *call, struct error *error)
{
    int result = call->count > 0 ? 0 : error_set(error, EINVAL, "name a file");
    for (size_t i = 0; result == 0 && call->script->config && i < call->count; i++) {
        char *pattern = config_path(call->operands[i]);
        glob_t found = {0};
        glob(pattern, GLOB_NOCHECK, NULL, &found);
        for (size_t j = 0; result == 0 && j < found.gl_pathc; j++) {
            result = conf_source(ui, call->script, found.gl_pathv[j], error);
            result = result == -ENOENT && call->options['q'] ? 0 : result;
        }
        globfree(&found);
        free(pattern);
    }
    return result;
}

const struct action setting_actions[] = {
    {"set-option", "set", "aFgopqsuw", "[-aFou] SETTING [VALUE]",
     "Change a setting for this screen", 2, ACTION_SETS_UP, set_option},
    {"set-window-option", "setw", "aFgoqsuw", "[-aFou] SETTING [VALUE]", "The same as set-option",
     2, ACTION_SETS_UP, set_option},
    {"set-environment", "setenv", "g", "NAME VALUE", "Set a variable for shell lines on the laptop",
     2, ACTION_SETS_UP, set_environment},
    {"bind-key", "bind", "N:nrT:t:", "[-nr] [-T TABLE] KEY COMMAND", "Bind a key for this screen",
     ACTION_ANY_COUNT, ACTION_SETS_UP, bind_key},
    {"unbind-key", "unbind", "anqT:t:", "[-an] [-T TABLE] KEY", "Free a key for this screen", 1,
     ACTION_SETS_UP, unbind_key},
    {"source-file", "source", "q", "[-q] PATH...", "Run what easel understands of a .tmux.conf",
     ACTION_ANY_COUNT, ACTION_SETS_UP | ACTION_WAITS, source_file},
    {0},
};
