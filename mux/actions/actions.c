#include "mux/actions/actions.h"

#include "core/base/text.h"
#include "mux/config/words.h"
#include "mux/layout/window.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"

static const struct action *const TABLES[] = {opening_actions, window_actions,  pane_actions,
                                              dialog_actions,  sandbox_actions, screen_actions,
                                              help_actions,    setting_actions, shell_actions,
                                              session_actions, text_actions,    handover_actions};

enum { DEPTH_MAX = 16 };

/* A beginning that meant one of these before the others came still does. */
static const struct {
    const char *least;
    const char *name;
} PREFERRED[] = {
    {"choose-s", "choose-sandbox"}, {"del", "delete-sandbox"}, {"display-p", "display-panes"},
    {"new", "new-window"},          {"pr", "previous-window"}, {"ren", "rename-window"},
    {"set-", "set-option"},         {"u", "unbind-key"},
};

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

static const char *preferred_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(PREFERRED); i++) {
        if (text_starts_with(name, PREFERRED[i].least) && text_starts_with(PREFERRED[i].name, name))
            return PREFERRED[i].name;
    }
    return NULL;
}

/* By its name, its alias, or a beginning that no other has. NULL after an error. */
static const struct action *find(const char *name, struct error *error)
{
    const char *preferred = preferred_for(name);
    const struct action *found = NULL;
    const struct action *action = NULL;
    size_t matches = 0;
    for (size_t i = 0; (action = actions_at(i)); i++) {
        if (text_equals(action->name, name) || text_equals(action->alias, name))
            return action;
        if (text_starts_with(action->name, preferred ? preferred : name)) {
            found = action;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    error_format(error, EINVAL, "%s command '%s': list-commands, at the prompt, names them all",
                 matches ? "ambiguous" : "unknown", name);
    return NULL;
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
            call->repeated = call->options[*known & 0x7f] ? *known : call->repeated;
            call->options[*known & 0x7f] = value;
        }
    }
    call->operands = words;
    while (words[call->count])
        call->count++;
    return call->count > action->most_operands ? misuse(action, error) : 0;
}

static int check_needs(const struct ui *ui, const struct script *script,
                       const struct action *action, struct error *error)
{
    if (script->is_starting && (action->needs & ACTION_SETS_UP) != ACTION_SETS_UP)
        return error_set(error, EPERM, "%s needs a screen that is open: bind it to a key",
                         action->name);
    if (ui && !script->is_starting && action->needs & ACTION_WINDOWS && ui->display->bare)
        return error_set(error, EPERM, "%s needs the full screen: attach without --bare",
                         action->name);
    if (ui && action->needs & ACTION_PANE && !layout_pane(ui->layout))
        return error_set(error, ENOENT, "%s needs a pane: open a sandbox first", action->name);
    return 0;
}

/* EAGAIN if the command has to wait and the script cannot. */
static int run_words(struct ui *ui, const struct script *script, const struct strings *words,
                     struct error *error)
{
    const struct action *action = find(words->items[0], error);
    if (!action)
        return -EINVAL;
    struct action_call call = {.script = script};
    int result = parse(action, words->items + 1, &call, error);
    if (result < 0 || (result = check_needs(ui, script, action, error)) < 0)
        return result;
    for (size_t i = 0; script->is_from_file && action->needs & ACTION_SPAWNS && i < call.count;
         i++) {
        if ((result = shell_line_check(call.operands[i], error)) < 0)
            return result;
    }
    if (!ui)
        return action->needs & ACTION_CHECKS ? action->run(NULL, &call, error) : 0;
    if (action->needs & ACTION_WAITS && !script->task)
        return -EAGAIN;
    if (action->needs & ACTION_PANE) {
        menu_close(ui);
        mode_close(mode_at(ui, MODE_ON_PANES, NULL));
    }
    result = action->run(ui, &call, error);
    window_arrange(ui->layout);
    return result == -EAGAIN ? -EIO : result;
}

struct waiting_line {
    struct ui *ui;
    char *text;
};

static void run_waiting(struct task *task, void *argument)
{
    struct waiting_line *line = argument;
    struct ui *ui = line->ui;
    const struct script script = {.config = ui->config, .task = task};
    struct error error;
    if (actions_run_inside(ui, &script, line->text, &error) < 0 && !task_is_cancelled(task))
        messages_show(ui->display, "%s", error.text);
    ui->waiting_lines--;
    display_redraw(ui->display);
    free(line->text);
    free(line);
}

int actions_run_inside(struct ui *ui, const struct script *script, const char *line,
                       struct error *error)
{
    struct script inner = *script;
    if (++inner.depth > DEPTH_MAX)
        return error_set(error, ELOOP, "commands run each other more than %d deep", DEPTH_MAX);
    int result = 0;
    while (result == 0 && *line && !(ui && ui->display->course == DISPLAY_LEAVING)) {
        const char *start = line;
        struct strings words = {0};
        result = words_take(&line, &words, error);
        if (result == 0 && words.count > 0)
            result = run_words(ui, &inner, &words, error);
        strings_free(&words);
        if (ui && result == -EAGAIN) {
            const struct waiting_line rest = {ui, mem_string(start)};
            ui->waiting_lines++;
            task_group_spawn(ui->display->jobs, run_waiting, mem_copy(&rest, sizeof(rest)));
            return 0;
        }
    }
    return result;
}

int actions_check(const char *line, struct error *error)
{
    return actions_run_inside(NULL, &(struct script){0}, line, error);
}

void actions_run(struct ui *ui, const char *line)
{
    struct error error;
    char *own = mem_string(line); /* a command may rebind the key that it came from */
    if (actions_run_inside(ui, &(struct script){.config = ui->config}, own, &error) < 0)
        messages_show(ui->display, "%s", error.text);
    free(own);
}

void actions_run_words(struct ui *ui, const struct strings *words)
{
    struct buf line = {0};
    words_append(&line, words->items);
    actions_run(ui, buf_text(&line));
    buf_free(&line);
}

const char *actions_summary(const char *line)
{
    struct strings words = {0};
    words_take(&line, &words, NULL);
    size_t first = words.count > 1 && text_equals(words.items[0], "confirm-before");
    const struct action *action = words.count > 0 ? find(words.items[first], NULL) : NULL;
    strings_free(&words);
    return action ? action->summary : "";
}
