#include "mux/format/scope.h"

#include "core/base/text.h"
#include "mux/config/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#define TMUX_VERSION "3.3" /* whose syntax is meant */

static const char *const EXPORTED[] = {"session_name",        "sandbox_name", "terminal_name",
                                       "window_name",         "pane_title",   "pane_current_path",
                                       "pane_current_command"};

struct number {
    const char *name;
    int64_t value;
};

struct text {
    const char *name;
    const char *value;
};

/* Both lists end with a zeroed one. */
static bool pick(const struct number *numbers, const struct text *texts, const char *name,
                 struct buf *value)
{
    while (numbers->name && !text_equals(numbers->name, name))
        numbers++;
    while (texts->name && !text_equals(texts->name, name))
        texts++;
    if (numbers->name)
        buf_printf(value, "%" PRId64, numbers->value);
    else if (texts->name)
        buf_append_text(value, texts->value);
    return numbers->name || texts->name;
}

static bool look_up_pane(const struct ui *ui, const struct pane *pane, const char *name,
                         struct buf *value)
{
    const struct term_status *status = terminal_status(pane->terminal);
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    const struct rect whole = pane->window->root->area;
    const struct rect area = tile_of(pane->window->root, pane)->area;
    const struct number numbers[] = {
        {"pane_index", window_pane_number(pane)},
        {"pane_active", pane == pane->window->focused},
        {"pane_width", screen->columns},
        {"pane_height", screen->rows},
        {"pane_in_mode", mode_at(ui, MODE_IN_PANE, pane) != NULL},
        {"pane_dead", status->activity == TERM_EXITED},
        {"pane_synchronized", pane->window->synchronized},
        {"pane_on_laptop", pane->on_laptop},
        {"pane_at_left", area.x == 0},
        {"pane_at_top", area.y == 0},
        {"pane_at_right", area.x + area.width == whole.width},
        {"pane_at_bottom", area.y + area.height == whole.height},
        {"alternate_on", (screen->modes.flags & VT_MODE_ALTERNATE_SCREEN) != 0},
        {"mouse_any_flag", (screen->modes.flags & VT_MODE_MOUSE) != 0},
        {"history_size", (int64_t)(screen->history_end - screen->history_first)},
        {0},
    };
    const struct text texts[] = {
        {"pane_current_path", pane_directory(pane)},
        {"pane_current_command", status->program},
        {"pane_activity", term_activity_name(status->activity)},
        {"sandbox_name", sandbox_title(pane->sandbox)},
        {0},
    };
    if (text_equals(name, "pane_title"))
        buf_append(value, screen->title.text.data, screen->title.text.length);
    else if (text_equals(name, "terminal_name"))
        pane_append_name(pane, value);
    else if (text_equals(name, "pane_id"))
        buf_printf(value, "%d.%d", pane->window->number, window_pane_number(pane));
    else
        return pick(numbers, texts, name, value);
    return true;
}

static bool look_up_window(const struct window *window, const char *name, struct buf *value)
{
    const bool is_current = window == window->layout->current;
    const bool is_last = window == window_last(window->layout);
    const bool waits = window_is_waiting(window);
    const struct number numbers[] = {
        {"window_index", window->number},
        {"window_active", is_current},
        {"window_last_flag", is_last},
        {"window_zoomed_flag", window->zoomed},
        {"window_bell_flag", waits},
        {"window_activity_flag", window->has_activity},
        {"window_start_flag", !window->link.previous},
        {"window_end_flag", !window->link.next},
        {"window_panes", tile_count(window->root)},
        {"window_width", window->root->area.width},
        {"window_height", window->root->area.height},
        {"synchronize-panes", window->synchronized},
        {0},
    };
    if (text_equals(name, "window_name"))
        window_append_name(window, value);
    else if (text_equals(name, "window_flags") || text_equals(name, "window_raw_flags"))
        buf_printf(value, "%s%s%s%s%s", window->has_activity ? "#" : "", waits ? "!" : "",
                   is_current ? "*" : "", is_last ? "-" : "", window->zoomed ? "Z" : "");
    else
        return pick(numbers, &(struct text){0}, name, value);
    return true;
}

static bool look_up_screen(const struct ui *ui, const char *name, struct buf *value)
{
    const char *table = ui->display->key_table;
    const struct number numbers[] = {
        {"client_prefix", table != NULL}, {"client_width", ui->tty->columns},
        {"client_height", ui->tty->rows}, {"session_windows", (int64_t)ui->layout->windows.count},
        {"mouse", ui->config->mouse},     {0},
    };
    const struct text texts[] = {
        {"session_name", store_session(&ui->layout->store)},
        {"client_key_table", table ? table : BINDINGS_ROOT},
        {0},
    };
    return pick(numbers, texts, name, value);
}

static bool look_up_laptop(const struct config *config, const char *name, struct buf *value)
{
    char host[HOST_NAME_MAX + 1] = "";
    const char *found = options_find(&config->options, name);
    if (text_equals(name, "host") || text_equals(name, "host_short")) {
        gethostname(host, HOST_NAME_MAX);
        host[strcspn(host, text_equals(name, "host") ? "" : ".")] = '\0';
        found = host;
    }
    found = text_equals(name, "version") ? TMUX_VERSION : found;
    found = found ? found : words_variable(&config->environment, name);
    found = found ? found : getenv(text_equals(name, "user") ? "USER" : name);
    buf_append_text(value, found ? found : "");
    return found != NULL;
}

static enum format_origin look_up(const void *context, const char *name, struct buf *value)
{
    const struct scope *scope = context;
    if (scope->pane && (look_up_window(scope->pane->window, name, value) ||
                        look_up_pane(scope->ui, scope->pane, name, value)))
        return FORMAT_FOREIGN;
    if (scope->ui && look_up_screen(scope->ui, name, value))
        return FORMAT_FOREIGN;
    return look_up_laptop(scope->config, name, value) ? FORMAT_OWN : FORMAT_MISSING;
}

struct scope scope_of(struct ui *ui)
{
    return (struct scope){ui->config, ui, layout_pane(ui->layout)};
}

struct format_source scope_source(const struct scope *scope)
{
    return (struct format_source){.look_up = look_up, .context = scope};
}

char *scope_timed(const char *format)
{
    enum { TIMED_MAX = 8192 };
    char timed[TIMED_MAX];
    struct tm now = {0};
    localtime_r(&(time_t){time(NULL)}, &now);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return mem_string(strftime(timed, sizeof(timed), format, &now) > 0 ? timed : format);
#pragma GCC diagnostic pop
}

char *scope_text(struct scope scope, const char *format)
{
    const struct format_source source = scope_source(&scope);
    return format_text(&source, format);
}

struct shell_line scope_shell_line(struct scope scope, const char *format)
{
    const struct format_source source = scope_source(&scope);
    struct shell_line line = {0};
    strings_add_all(&line.variables, scope.config->environment.items);
    for (size_t i = 0; i < COUNT_OF(EXPORTED); i++) {
        struct buf setting = {0};
        buf_append_text(&setting, "EASEL_");
        for (const char *letter = EXPORTED[i]; *letter; letter++)
            buf_append_byte(&setting, (uint8_t)toupper(*letter));
        buf_append_byte(&setting, '=');
        look_up(&scope, EXPORTED[i], &setting);
        strings_adopt(&line.variables, buf_take(&setting));
    }
    line.text = format_shell(&source, format, &line.variables);
    return line;
}
