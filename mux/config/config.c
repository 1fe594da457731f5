#include "mux/config/config.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <strings.h>

#define SETTINGS "prefix, mouse, history, clipboard, mode_keys, notify_command or bind KEY"

static int set_history(struct config *config, const char *value, struct error *error)
{
    int64_t lines = 0;
    int result = units_parse_count(value, 0, VT_HISTORY_MAX, &lines, error);
    if (result == 0)
        config->history = (int)lines;
    return result;
}

static int set_mode_keys(struct config *config, const char *value, struct error *error)
{
    bool vi = strcasecmp(value, "vi") == 0;
    if (!vi && strcasecmp(value, "emacs") != 0)
        return error_set(error, EINVAL, "'%s' is neither vi nor emacs", value);
    config->vi_keys = vi;
    return 0;
}

int config_set(struct config *config, const char *key, const char *value, struct error *error)
{
    int result = 0;
    if (strcasecmp(key, "prefix") == 0) {
        result = bindings_parse_key(value, &config->prefix, error);
    } else if (strcasecmp(key, "mouse") == 0) {
        result = units_parse_switch(value, &config->mouse, error);
    } else if (strcasecmp(key, "clipboard") == 0) {
        result = units_parse_switch(value, &config->clipboard, error);
    } else if (strcasecmp(key, "history") == 0) {
        result = set_history(config, value, error);
    } else if (strcasecmp(key, "mode_keys") == 0 || strcasecmp(key, "mode-keys") == 0) {
        result = set_mode_keys(config, value, error);
    } else if (strcasecmp(key, "notify_command") == 0) {
        free(config->notify_command);
        config->notify_command = *value ? mem_string(value) : NULL;
    } else {
        return error_set(error, EINVAL, "[mux] has no setting '%s': use " SETTINGS, key);
    }
    return result < 0 ? error_prefix(error, result, "%s", key) : 0;
}

/* Takes a word, and the blanks after it, off the front. */
static bool skip_word(const char **text, const char *word)
{
    size_t length = strcspn(*text, " \t");
    if (length != strlen(word) || strncasecmp(*text, word, length) != 0)
        return false;
    *text += length + strspn(*text + length, " \t");
    return true;
}

/* bind [-n] [-r] KEY = COMMAND. A key that ends in "=" has lost that sign to the value. */
static int add_binding(struct config *config, const char *key, const char *value,
                       config_checker *check, struct error *error)
{
    struct binding binding = {0};
    binding.repeats = skip_word(&key, "-r");
    binding.direct = skip_word(&key, "-n");
    binding.repeats |= skip_word(&key, "-r");
    char *name = mem_format("%s%s", key, *value == '=' ? "=" : "");
    binding.command = (char *)value + strspn(value, "= \t");
    int result = bindings_parse_key(name, &binding.key, error);
    if (result == 0 && !bindings_is_nothing(binding.command))
        result = check(binding.command, error);
    if (result == 0)
        bindings_set(&config->bindings, &binding);
    free(name);
    return result;
}

static bool prefers_vi(void)
{
    const char *editor = getenv("VISUAL");
    editor = editor && *editor ? editor : getenv("EDITOR");
    return editor && strstr(path_name(editor), "vi");
}

int config_load(const struct settings *settings, config_checker *check, struct config *config,
                struct error *error)
{
    const char *tmux = getenv("TMUX");
    *config = (struct config){
        .prefix = {tmux && *tmux ? 'a' : 'b', VT_CTRL},
        .mouse = true,
        .clipboard = true,
        .vi_keys = prefers_vi(),
        .history = VT_HISTORY_DEFAULT,
    };
    bindings_add_defaults(&config->bindings);
    for (size_t i = 0; i < settings->mux_count; i++) {
        const struct settings_entry *entry = &settings->mux[i];
        const char *key = entry->key;
        int result = skip_word(&key, "bind") || skip_word(&key, "bind-key")
                         ? add_binding(config, key, entry->value, check, error)
                         : config_set(config, key, entry->value, error);
        if (result < 0)
            return settings_blame(settings, entry->line, result, error);
    }
    return 0;
}

void config_free(struct config *config)
{
    bindings_free(&config->bindings);
    free(config->notify_command);
}

void config_append_keys(const struct config *config, const struct binding *binding, struct buf *out)
{
    if (!binding->direct) {
        vt_key_append_name(config->prefix, out);
        buf_append_byte(out, ' ');
    }
    vt_key_append_name(binding->key, out);
}

bool config_append_keys_for(const struct config *config, const char *command, struct buf *out)
{
    for (size_t i = 0; i < config->bindings.count; i++) {
        const struct binding *binding = &config->bindings.items[i];
        if (text_equals(binding->command, command)) {
            config_append_keys(config, binding, out);
            return true;
        }
    }
    return false;
}
