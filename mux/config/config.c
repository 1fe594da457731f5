#include "mux/config/config.h"

#include "core/base/env.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <strings.h>

#define SETTINGS                                                                                   \
    "prefix, mouse, history, clipboard, mode_keys, notify_command, predict, tmux_conf or bind KEY"

/* tmux has no limit of its own, so under its name a larger number means the most. */
static int set_history(struct config *config, const char *value, bool clamps, struct error *error)
{
    int64_t lines = 0;
    int result = units_parse_count(value, 0, clamps ? INT32_MAX : VT_HISTORY_MAX, &lines, error);
    if (result == 0)
        config->history = (int)SMALLER(lines, VT_HISTORY_MAX);
    return result;
}

static int set_prefix(struct vt_key *prefix, const char *value, struct error *error)
{
    if (strcasecmp(value, "none") != 0)
        return bindings_parse_key(value, prefix, error);
    *prefix = (struct vt_key){0};
    return 0;
}

char *config_path(const char *typed)
{
    if (*typed == '/')
        return mem_string(typed);
    return path_join(places_home(), typed + (text_starts_with(typed, "~/") ? 2 : 0));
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
    int result = options_set(&config->options, key, value, error);
    if (result != -ENOENT)
        return result < 0 ? error_prefix(error, result, "%s", key) : 0;
    const char *turned = config->mouse ? "off" : "on";
    value = value ? value : strcasecmp(key, "mouse") == 0 ? turned : "";
    result = 0;
    if (strcasecmp(key, "prefix") == 0 || strcasecmp(key, "prefix2") == 0) {
        result = set_prefix(text_ends_with(key, "2") ? &config->second_prefix : &config->prefix,
                            value, error);
    } else if (strcasecmp(key, "mouse") == 0) {
        result = units_parse_switch(value, &config->mouse, error);
    } else if (strcasecmp(key, "set-clipboard") == 0) {
        result = units_parse_switch(text_equals(value, "external") ? "off" : value,
                                    &config->clipboard, error);
    } else if (strcasecmp(key, "tmux_conf") == 0) {
        free(config->tmux_conf);
        config->tmux_conf = *value ? config_path(value) : NULL;
    } else if (strcasecmp(key, "clipboard") == 0) {
        result = units_parse_switch(value, &config->clipboard, error);
    } else if (strcasecmp(key, "history") == 0 || strcasecmp(key, "history-limit") == 0) {
        result = set_history(config, value, strchr(key, '-'), error);
    } else if (strcasecmp(key, "mode_keys") == 0 || strcasecmp(key, "mode-keys") == 0) {
        result = set_mode_keys(config, value, error);
    } else if (strcasecmp(key, "notify_command") !=
               0) { /* notice_send reads that, for mounts too */
        return error_set(error, ENOENT, "[mux] has no setting '%s': use " SETTINGS, key);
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
    binding.table = skip_word(&key, "-n") ? BINDINGS_ROOT : BINDINGS_PREFIX;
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
    return strstr(path_name(env_get("VISUAL", env_get("EDITOR", ""))), "vi") != NULL;
}

int config_load(const struct settings *settings, config_checker *check, struct config *config,
                struct error *error)
{
    *config = (struct config){
        .prefix = {env_get("TMUX", NULL) ? 'a' : 'b', VT_CTRL},
        .mouse = true,
        .clipboard = true,
        .vi_keys = prefers_vi(),
        .history = VT_HISTORY_DEFAULT,
    };
    bindings_add_defaults(&config->bindings);
    if (settings->rules_fault.code)
        return error_from(error, &settings->rules_fault);
    return config_reapply(settings, check, config, error);
}

int config_reapply(const struct settings *settings, config_checker *check, struct config *config,
                   struct error *error)
{
    for (size_t i = 0; i < settings->mux_count; i++) {
        const struct settings_entry *entry = &settings->mux[i];
        const char *key = entry->key;
        int result = skip_word(&key, "bind") || skip_word(&key, "bind-key")
                         ? add_binding(config, key, entry->value, check, error)
                         : config_set(config, key, entry->value, error);
        if (result < 0)
            return settings_blame(settings, entry->line, -EINVAL, error);
    }
    return 0;
}

void config_free(struct config *config)
{
    bindings_free(&config->bindings);
    free(config->tmux_conf);
    options_free(&config->options);
    strings_free(&config->environment);
}

void config_append_keys(const struct config *config, const struct binding *binding, struct buf *out)
{
    if (text_equals(binding->table, BINDINGS_PREFIX))
        vt_key_append_name(config->prefix, out);
    else if (!text_equals(binding->table, BINDINGS_ROOT))
        buf_append_text(out, binding->table);
    buf_append_text(out, text_equals(binding->table, BINDINGS_ROOT) ? "" : " ");
    if (bindings_same_key(binding->key, BINDINGS_DRAG_END))
        buf_append_text(out, "drag");
    else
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
