#include "mux/config/options.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "mux/config/style.h"
#include "mux/config/words.h"

#include <strings.h>

enum kind { NUMBER, FLAG, CHOICE, TEXT, STYLE };

static const struct {
    const char *name;
    enum kind kind;
    int fallback;
    int most;
    const char *text; /* the default, or the choices */
} OPTIONS[OPTION_COUNT] = {
    [OPTION_BASE_INDEX] = {"base-index", NUMBER, 0, 9000, NULL},
    [OPTION_PANE_BASE_INDEX] = {"pane-base-index", NUMBER, 0, 9000, NULL},
    [OPTION_RENUMBER_WINDOWS] = {"renumber-windows", FLAG, 0, 0, NULL},
    [OPTION_DETACH_ON_DESTROY] = {"detach-on-destroy", FLAG, 1, 0, NULL},
    [OPTION_REMAIN_ON_EXIT] = {"remain-on-exit", FLAG, 0, 0, NULL},
    [OPTION_ESCAPE_TIME] = {"escape-time", NUMBER, 10, 10000, NULL},
    [OPTION_REPEAT_TIME] = {"repeat-time", NUMBER, 500, 60000, NULL},
    [OPTION_DISPLAY_TIME] = {"display-time", NUMBER, 0, 3600000, NULL},
    [OPTION_DISPLAY_PANES_TIME] = {"display-panes-time", NUMBER, 2000, 3600000, NULL},
    [OPTION_PREDICT] = {"predict", CHOICE, 0, 0, "auto|on|off"},
    [OPTION_DEFAULT_SHELL] = {"default-shell", TEXT, 0, 0, ""},
    [OPTION_COPY_COMMAND] = {"copy-command", TEXT, 0, 0, ""},
    [OPTION_MONITOR_ACTIVITY] = {"monitor-activity", FLAG, 0, 0, NULL},
    [OPTION_VISUAL_ACTIVITY] = {"visual-activity", CHOICE, 0, 0, "off|on|both"},
    [OPTION_VISUAL_BELL] = {"visual-bell", CHOICE, 0, 0, "off|on|both"},
    [OPTION_BELL_ACTION] = {"bell-action", CHOICE, 0, 0, "any|none|current|other"},
    [OPTION_SET_TITLES] = {"set-titles", FLAG, 0, 0, NULL},
    [OPTION_SET_TITLES_STRING] = {"set-titles-string", TEXT, 0, 0, "#S:#I:#W"},
    [OPTION_STATUS] = {"status", FLAG, 1, 0, NULL},
    [OPTION_STATUS_POSITION] = {"status-position", CHOICE, 0, 0, "bottom|top"},
    [OPTION_STATUS_JUSTIFY] = {"status-justify", CHOICE, 0, 0, "left|centre|right|absolute-centre"},
    [OPTION_STATUS_INTERVAL] = {"status-interval", NUMBER, 15, 86400, NULL},
    [OPTION_STATUS_LEFT] = {"status-left", TEXT, 0, 0, "[#S] "},
    [OPTION_STATUS_RIGHT] = {"status-right", TEXT, 0, 0, " %H:%M %d-%b-%y"},
    [OPTION_STATUS_LEFT_LENGTH] = {"status-left-length", NUMBER, 10, 32767, NULL},
    [OPTION_STATUS_RIGHT_LENGTH] = {"status-right-length", NUMBER, 40, 32767, NULL},
    [OPTION_WINDOW_STATUS_FORMAT] = {"window-status-format", TEXT, 0, 0,
                                     "#I:#W#{?window_flags,#F, }"},
    [OPTION_WINDOW_STATUS_CURRENT_FORMAT] = {"window-status-current-format", TEXT, 0, 0,
                                             "#I:#W#{?window_flags,#F, }"},
    [OPTION_WINDOW_STATUS_SEPARATOR] = {"window-status-separator", TEXT, 0, 0, " "},
    [OPTION_PANE_BORDER_STATUS] = {"pane-border-status", CHOICE, 0, 0, "off|top|bottom"},
    [OPTION_PANE_BORDER_FORMAT] = {"pane-border-format", TEXT, 0, 0,
                                   "#{?pane_active,#[reverse],}#P#[default] #{terminal_name} #T"},
    [OPTION_STATUS_STYLE] = {"status-style", STYLE, 0, 0, ""},
    [OPTION_STATUS_LEFT_STYLE] = {"status-left-style", STYLE, 0, 0, ""},
    [OPTION_STATUS_RIGHT_STYLE] = {"status-right-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_STATUS_STYLE] = {"window-status-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_STATUS_CURRENT_STYLE] = {"window-status-current-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_STATUS_LAST_STYLE] = {"window-status-last-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_STATUS_ACTIVITY_STYLE] = {"window-status-activity-style", STYLE, 0, 0,
                                             "reverse"},
    [OPTION_WINDOW_STATUS_BELL_STYLE] = {"window-status-bell-style", STYLE, 0, 0, ""},
    [OPTION_MESSAGE_STYLE] = {"message-style", STYLE, 0, 0, ""},
    [OPTION_MODE_STYLE] = {"mode-style", STYLE, 0, 0, ""},
    [OPTION_PANE_BORDER_STYLE] = {"pane-border-style", STYLE, 0, 0, ""},
    [OPTION_PANE_ACTIVE_BORDER_STYLE] = {"pane-active-border-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_STYLE] = {"window-style", STYLE, 0, 0, ""},
    [OPTION_WINDOW_ACTIVE_STYLE] = {"window-active-style", STYLE, 0, 0, ""},
};

/* They ask tmux for what easel does anyway, or describe a terminal that it asks itself. */
static const char *const NEEDLESS[] = {
    "aggressive-resize",  "allow-rename",  "automatic-rename",
    "default-terminal",   "extended-keys", "extended-keys-format",
    "focus-events",       "status-utf8",   "terminal-features",
    "terminal-overrides", "utf8",          "xterm-keys",
};

void options_free(struct options *options)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        free(options->texts[i]);
    strings_free(&options->own);
}

static enum option find(const char *name)
{
    enum option option = 0;
    while (option < OPTION_COUNT && strcasecmp(OPTIONS[option].name, name) != 0)
        option++;
    return option;
}

static bool is_needless(const char *name)
{
    const size_t length = strcspn(name, "[");
    for (size_t i = 0; i < COUNT_OF(NEEDLESS); i++) {
        if (strlen(NEEDLESS[i]) == length && strncmp(NEEDLESS[i], name, length) == 0)
            return true;
    }
    return false;
}

static int parse_choice(const char *choices, const char *value, int64_t *number,
                        struct error *error)
{
    struct strings all = {0};
    strings_split(&all, choices, '|');
    size_t index = 0;
    while (index < all.count && strcasecmp(all.items[index], value) != 0)
        index++;
    char *listed = strings_join(&all, ", ");
    const int result =
        index < all.count ? 0 : error_set(error, EINVAL, "'%s' is none of %s", value, listed);
    *number = (int64_t)index;
    free(listed);
    strings_free(&all);
    return result;
}

static int parse(enum option option, const char *value, int64_t *number, struct error *error)
{
    bool on = false;
    int result = 0;
    if (OPTIONS[option].kind == NUMBER)
        return units_parse_count(value, 0, OPTIONS[option].most, number, error);
    if (OPTIONS[option].kind == CHOICE)
        return parse_choice(OPTIONS[option].text, value, number, error);
    if (OPTIONS[option].kind == FLAG)
        result = units_parse_switch(value, &on, error);
    else if (OPTIONS[option].kind == STYLE && !strstr(value, "#{"))
        result = style_apply(value, (struct vt_style){0}, &(struct vt_style){0}, error);
    *number = on;
    return result;
}

static int store(struct options *options, enum option option, const char *value,
                 struct error *error)
{
    if (!value && OPTIONS[option].kind != FLAG && option != OPTION_PANE_BORDER_STATUS)
        return error_set(error, EINVAL, "it needs a value");
    if (!value && options_number(options, option))
        value = "off";
    else if (!value)
        value = OPTIONS[option].kind == FLAG ? "on" : "top";
    int64_t number = 0;
    const int result = parse(option, value, &number, error);
    if (result < 0)
        return result;
    free(options->texts[option]);
    options->texts[option] = mem_string(value);
    options->numbers[option] = (int)number;
    return 0;
}

static const char *usual_style(enum option option)
{
    if (option == OPTION_MESSAGE_STYLE || option == OPTION_MODE_STYLE)
        return "fg=black,bg=yellow";
    return option == OPTION_STATUS_STYLE ? "fg=black,bg=green" : "";
}

/* NAME-fg, NAME-bg and NAME-attr each add to NAME-style. */
static int store_part(struct options *options, const char *name, const char *value,
                      struct error *error)
{
    const char *part = strrchr(name, '-');
    const bool is_color = text_equals(part, "-fg") || text_equals(part, "-bg");
    if (!part || !value || !(is_color || text_equals(part, "-attr")))
        return -ENOENT;
    char *whole = mem_format("%.*s-style", (int)(part - name), name);
    const enum option option = find(whole);
    free(whole);
    if (option == OPTION_COUNT)
        return -ENOENT;
    const char *before = options->texts[option] ? options->texts[option] : usual_style(option);
    const char *attributes = text_equals(value, "default") ? "" : value;
    char *style = mem_format("%s,%s%s%s", before, is_color ? part + 1 : "none",
                             is_color ? "=" : ",", is_color ? value : attributes);
    const int result = store(options, option, style, error);
    free(style);
    return result;
}

int options_set(struct options *options, const char *name, const char *value, struct error *error)
{
    if (*name == '@' && value)
        strings_set_variable(&options->own, mem_format("%s=%s", name, value));
    /* The prompt has emacs's keys. */
    else if (!is_needless(name) &&
             !(text_equals(name, "status-keys") && text_equals(value, "emacs")))
        return find(name) < OPTION_COUNT ? store(options, find(name), value, error)
                                         : store_part(options, name, value, error);
    return 0;
}

bool options_unset(struct options *options, const char *name)
{
    const enum option option = find(name);
    if (option == OPTION_COUNT)
        return options_set(options, name, "", NULL) == 0;
    free(options->texts[option]);
    options->texts[option] = NULL;
    return true;
}

int options_number(const struct options *options, enum option option)
{
    return options->texts[option] ? options->numbers[option] : OPTIONS[option].fallback;
}

const char *options_text(const struct options *options, enum option option)
{
    return options->texts[option] ? options->texts[option] : OPTIONS[option].text;
}

const char *options_find(const struct options *options, const char *name)
{
    const enum option option = find(name);
    if (option == OPTION_COUNT)
        return words_variable(&options->own, name);
    return OPTIONS[option].kind >= TEXT ? options_text(options, option) : options->texts[option];
}

bool options_is_style(const char *name)
{
    return find(name) < OPTION_COUNT && OPTIONS[find(name)].kind == STYLE;
}
