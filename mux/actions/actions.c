#include "mux/actions/actions.h"

#include "core/base/text.h"
#include "mux/layout/window.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"

static const struct action *const TABLES[] = {opening_actions, window_actions,  pane_actions,
                                              dialog_actions,  sandbox_actions, screen_actions,
                                              help_actions,    handover_actions};

const struct action *actions_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        for (const struct action *action = TABLES[i]; action->name; action++) {
            if (index-- == 0)
                return action;
        }
    }
    return NULL;
}

/* By its name, its alias, or a beginning that no other has. */
static int find(const char *name, const struct action **found, struct error *error)
{
    size_t matches = 0;
    const struct action *action = NULL;
    for (size_t i = 0; (action = actions_at(i)); i++) {
        if (text_equals(action->name, name) || text_equals(action->alias, name)) {
            *found = action;
            return 0;
        }
        if (text_starts_with(action->name, name)) {
            *found = action;
            matches++;
        }
    }
    if (matches == 1)
        return 0;
    return error_set(error, EINVAL, "%s command '%s': list-commands, at the prompt, names them all",
                     matches ? "ambiguous" : "unknown", name);
}

char *actions_complete(const char *text)
{
    char *common = NULL;
    const struct action *action = NULL;
    for (size_t i = 0; (action = actions_at(i)); i++) {
        if (!text_starts_with(action->name, text))
            continue;
        common = common ? common : mem_format("%s ", action->name);
        size_t same = 0;
        while (action->name[same] && action->name[same] == common[same])
            same++;
        common[same + (!action->name[same] && common[same] == ' ')] = '\0';
    }
    return common ? common : mem_copy(text, strlen(text));
}

static int read_word(const char **line, struct strings *words, struct error *error)
{
    struct buf word = {0};
    char quote = '\0';
    const char *at = *line;
    for (; *at && (quote || !strchr(" \t;", *at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            buf_append_byte(&word, (uint8_t) * ++at);
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? '\0' : *at;
        else
            buf_append_byte(&word, (uint8_t)*at);
    }
    *line = at;
    strings_adopt(words, buf_take(&word));
    return quote ? error_set(error, EINVAL, "a quote (%c) is not closed", quote) : 0;
}

/* Takes the words of one command off the line. ";" or "\;" ends it. */
static int read_words(const char **line, struct strings *words, struct error *error)
{
    for (int result = 0; result == 0; result = read_word(line, words, error)) {
        *line += strspn(*line, " \t");
        *line += text_starts_with(*line, "\\; ");
        if (!**line || **line == ';') {
            *line += **line == ';';
            return 0;
        }
    }
    return -EINVAL;
}

static int misuse(const struct action *action, struct error *error)
{
    return error_set(error, EINVAL, "usage: %s %s", action->name, action->usage);
}

static int parse(const struct action *action, char *const *words, struct action_call *call,
                 struct error *error)
{
    while (*words && (*words)[0] == '-' && (*words)[1]) {
        const char *letters = *words++ + 1;
        if (text_equals(letters, "-"))
            break;
        for (bool takes_value = false; *letters && !takes_value; letters++) {
            const char *known = *letters == ':' ? NULL : strchr(action->options, *letters);
            takes_value = known && known[1] == ':';
            if (!known || (takes_value && !letters[1] && !*words))
                return misuse(action, error);
            const char *value = !takes_value ? "" : letters[1] ? letters + 1 : *words++;
            call->options[*known & 0x7f] = value;
        }
    }
    call->operands = words;
    while (words[call->count])
        call->count++;
    return call->count > action->most_operands ? misuse(action, error) : 0;
}

/* Without a ui it only checks. */
static int run_words(struct ui *ui, const struct strings *words, struct error *error)
{
    const struct action *action = NULL;
    struct action_call call = {0};
    int result = find(words->items[0], &action, error);
    if (result < 0 || (result = parse(action, words->items + 1, &call, error)) < 0 || !ui)
        return result;
    if (action->needs & ACTION_WINDOWS && ui->display->bare)
        return error_set(error, EPERM, "%s needs the full screen: attach without --bare",
                         action->name);
    if (action->needs & ACTION_PANE && !layout_pane(ui->layout))
        return error_set(error, ENOENT, "%s needs a pane: open a sandbox first", action->name);
    if (action->needs & ACTION_PANE)
        menu_close(ui);
    result = action->run(ui, &call, error);
    window_arrange(ui->layout);
    return result;
}

static int run_line(struct ui *ui, const char *line, struct error *error)
{
    int result = 0;
    while (result == 0 && *line) {
        struct strings words = {0};
        result = read_words(&line, &words, error);
        if (result == 0 && words.count > 0)
            result = run_words(ui, &words, error);
        strings_free(&words);
    }
    return result;
}

int actions_check(const char *line, struct error *error)
{
    return run_line(NULL, line, error);
}

void actions_run(struct ui *ui, const char *line)
{
    struct error error;
    char *own = mem_string(line); /* a command may rebind the key that it came from */
    if (run_line(ui, own, &error) < 0)
        messages_show(ui->display, "%s", error.text);
    free(own);
}

void actions_run_words(struct ui *ui, const struct strings *words)
{
    struct error error;
    if (run_words(ui, words, &error) < 0)
        messages_show(ui->display, "%s", error.text);
}

const char *actions_summary(const char *line)
{
    struct strings words = {0};
    const struct action *action = NULL;
    read_words(&line, &words, NULL);
    size_t first = words.count > 1 && text_equals(words.items[0], "confirm-before");
    bool found = words.count > 0 && find(words.items[first], &action, NULL) == 0;
    strings_free(&words);
    return found ? action->summary : "";
}
