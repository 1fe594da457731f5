#include "mux/draw/status.h"

#include "mux/draw/bar.h"
#include "mux/format/styled.h"

bool status_is_wanted(const struct config *config)
{
    char *const *set = config->options.texts;
    return set[OPTION_STATUS_LEFT] || set[OPTION_STATUS_RIGHT] ||
           set[OPTION_WINDOW_STATUS_FORMAT] || set[OPTION_WINDOW_STATUS_CURRENT_FORMAT] ||
           set[OPTION_WINDOW_STATUS_SEPARATOR] ||
           config_number(config, OPTION_STATUS_JUSTIFY) != JUSTIFY_LEFT;
}

static void add_side(struct ui *ui, enum option format, enum option style, int most,
                     struct line *line)
{
    styled_add(scope_of(ui), format, styled_look(scope_of(ui), style, ui->tty->looks[TONE_BAR]),
               line);
    line_cut(line, most > 0 ? most : ui->tty->columns);
}

static void add_window(struct ui *ui, const struct window *window, struct line *line)
{
    const struct scope scope = {ui->config, ui, window->focused};
    const bool is_current = window == ui->layout->current;
    struct vt_style style =
        styled_look(scope, OPTION_WINDOW_STATUS_STYLE, ui->tty->looks[TONE_BAR]);
    if (is_current)
        style = styled_look(scope, OPTION_WINDOW_STATUS_CURRENT_STYLE, style);
    else if (window == window_last(ui->layout))
        style = styled_look(scope, OPTION_WINDOW_STATUS_LAST_STYLE, style);
    if (window_is_waiting(window))
        style =
            styled_look(scope, OPTION_WINDOW_STATUS_BELL_STYLE, ui->tty->looks[TONE_BAR_NOTABLE]);
    else if (window->has_activity)
        style = styled_look(scope, OPTION_WINDOW_STATUS_ACTIVITY_STYLE, style);
    const size_t first = line->count;
    styled_add(scope,
               is_current ? OPTION_WINDOW_STATUS_CURRENT_FORMAT : OPTION_WINDOW_STATUS_FORMAT,
               style, line);
    for (size_t i = first; i < line->count; i++)
        line->spans[i].command = mem_format("select-window -t %d", window->number);
    if (window->link.next)
        styled_add(scope, OPTION_WINDOW_STATUS_SEPARATOR, ui->tty->looks[TONE_BAR], line);
}

/* Where the current one would not fit, the list starts with it. */
static void add_windows(struct ui *ui, int room, struct line *line)
{
    LIST_EACH (window, &ui->layout->windows, struct window, link) {
        const bool is_current = window == ui->layout->current;
        if (line->width <= room)
            add_window(ui, window, line);
        if (is_current && line->width > room && window->link.previous) {
            line_free(line);
            line_add(line, TONE_BAR, "<");
            add_window(ui, window, line);
        }
    }
    if (line->width > room) {
        line_cut(line, room - 1);
        line_add(line, TONE_BAR, ">");
    }
}

static int start_of_windows(const struct ui *ui, int left, int windows, int right)
{
    const int last = ui->tty->columns - right - windows;
    switch (config_number(ui->config, OPTION_STATUS_JUSTIFY)) {
    case JUSTIFY_CENTRE:
        return (left + last) / 2;
    case JUSTIFY_ABSOLUTE_CENTRE:
        return SMALLER((ui->tty->columns - windows) / 2, last);
    case JUSTIFY_RIGHT:
        return last;
    default:
        return left;
    }
}

void status_compose(struct ui *ui, struct line *line)
{
    const int columns = ui->tty->columns;
    struct line news = {0};
    struct line windows = {0};
    struct line right = {0};
    bar_add_news(ui->layout, &news);
    add_side(ui, OPTION_STATUS_LEFT, OPTION_STATUS_LEFT_STYLE,
             config_number(ui->config, OPTION_STATUS_LEFT_LENGTH), line);
    add_side(ui, OPTION_STATUS_RIGHT, OPTION_STATUS_RIGHT_STYLE,
             config_number(ui->config, OPTION_STATUS_RIGHT_LENGTH), &right);
    line_cut(line, columns - news.width);
    const int room = columns - line->width - news.width;
    add_windows(ui, room - SMALLER(right.width, room * 2 / 3), &windows);
    line_cut(&right, room - windows.width);
    line_join(&news, &right);
    line_pad(line, TONE_BAR, start_of_windows(ui, line->width, windows.width, news.width));
    line_join(line, &windows);
    line_pad(line, TONE_BAR, columns - news.width);
    line_join(line, &news);
}
