#include "mux/modes/copy/copy_internal.h"

#include "mux/display/clipboard.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t height_of(const struct copy *copy)
{
    return (uint64_t)LARGER(copy->pane->area.height, 1);
}

static uint64_t clamp(uint64_t line, uint64_t least, uint64_t most)
{
    return LARGER(SMALLER(line, most), least);
}

static uint64_t lowest_top(const struct copy *copy)
{
    const struct scrollback_range range = scrollback_range(copy->scrollback);
    return LARGER(range.screen, range.end - SMALLER(height_of(copy), range.end));
}

void copy_follow_cursor(struct copy *copy)
{
    const struct scrollback_range range = scrollback_range(copy->scrollback);
    const uint64_t oldest = logical_line_oldest(copy->scrollback);
    struct spot *cursor = &copy->cursor;
    cursor->line = clamp(cursor->line, oldest, range.end - 1);
    cursor->column = rect_clamp(cursor->column, 0, range.columns);
    copy->top =
        clamp(copy->top, cursor->line - SMALLER(cursor->line, height_of(copy) - 1), cursor->line);
    copy->top = clamp(copy->top, oldest, lowest_top(copy));
    display_redraw(copy->ui->display);
}

static void take_picture(struct copy *copy)
{
    const struct vt_screen *screen = terminal_screen(copy->pane->terminal);
    copy->scrollback = scrollback_open(copy->pane->terminal);
    copy->top = screen->history_end + (uint64_t)pane_top(copy->pane);
    copy->cursor =
        (struct spot){screen->history_end + (uint64_t)screen->cursor_row, screen->cursor_column};
}

struct copy *copy_of(const struct ui *ui, const struct pane *pane)
{
    return mode_state(ui, &copy_mode, pane);
}

struct copy *copy_enter(struct ui *ui, struct pane *pane, bool ends_at_bottom)
{
    struct copy *copy = copy_of(ui, pane);
    if (copy)
        return copy;
    copy = MEM_NEW(struct copy);
    *copy = (struct copy){.ui = ui, .pane = pane, .ends_at_bottom = ends_at_bottom};
    mode_open(ui, &copy_mode, copy, pane);
    take_picture(copy);
    return copy;
}

void copy_leave(struct copy *copy)
{
    mode_close(mode_at(copy->ui, MODE_IN_PANE, copy->pane));
}

static void release(void *state)
{
    struct copy *copy = state;
    scrollback_close(copy->scrollback);
    shell_line_free(&copy->pipe);
    free(copy->search.text);
    free(copy->search.earlier_text);
    free(copy);
}

static uint64_t shifted(uint64_t line, int64_t distance)
{
    return distance < 0 ? line - SMALLER(line, (uint64_t)-distance) : line + (uint64_t)distance;
}

/* At either end of the history the cursor goes on alone. */
void copy_scroll(struct copy *copy, int64_t lines)
{
    uint64_t top =
        clamp(shifted(copy->top, lines), logical_line_oldest(copy->scrollback), lowest_top(copy));
    copy->cursor.line =
        shifted(copy->cursor.line, top == copy->top ? lines : (int64_t)(top - copy->top));
    copy->top = top;
    copy_follow_cursor(copy);
    if (copy->ends_at_bottom && top == lowest_top(copy) && copy->selection.shape == SELECT_NOTHING)
        copy_leave(copy);
}

void copy_point_at(struct copy *copy, int x, int y)
{
    copy->cursor = (struct spot){shifted(copy->top, y), x};
    copy_follow_cursor(copy);
}

void copy_select(struct copy *copy, enum copy_unit unit)
{
    copy->selection = (struct selection){SELECT_RUN, copy->cursor, false};
    if (unit == COPY_WORD) {
        motion_find_word(copy, &copy->selection.anchor, &copy->cursor);
    } else if (unit == COPY_LINE) {
        motion_apply(copy, MOTION_LINE_START);
        copy->selection.anchor = copy->cursor;
        motion_apply(copy, MOTION_LAST_CHARACTER);
    }
    copy_follow_cursor(copy);
}

static void hand_over(struct copy *copy, const struct buf *text)
{
    const char *usual = options_text(&copy->ui->config->options, OPTION_COPY_COMMAND);
    clipboard_copy(copy->ui->display, text);
    if (!copy->pipe.text && *usual)
        copy->pipe.text = mem_string(usual);
    if (copy->pipe.text) {
        clipboard_pipe(copy->ui->display, copy->pipe, text);
        copy->pipe = (struct shell_line){0};
    }
}

void copy_finish(struct copy *copy)
{
    struct buf text = {0};
    copy->finishing = !selection_append_text(copy, &text);
    if (!copy->finishing) {
        if (text.length > SELECTION_BYTES_MAX)
            messages_show(copy->ui->display,
                          "the selection is over %d MiB: use `easel term capture --history`",
                          SELECTION_BYTES_MAX >> 20);
        else if (text.length > 0)
            hand_over(copy, &text);
        copy->selection.shape = SELECT_NOTHING;
        display_redraw(copy->ui->display);
        if (copy->stays)
            copy->stays = false;
        else
            copy_leave(copy);
    }
    buf_free(&text);
}

/* After a resize the lines are others. The view keeps its distance from the bottom. */
static void start_afresh(struct copy *copy)
{
    uint64_t distance = lowest_top(copy) - SMALLER(copy->top, lowest_top(copy));
    scrollback_close(copy->scrollback);
    take_picture(copy);
    copy->selection.shape = SELECT_NOTHING;
    copy->search.running = copy->finishing = false;
    copy->search.start = copy->cursor;
    copy->search.start_top = copy->top;
    copy_scroll(copy, -(int64_t)distance);
}

/* Goes on with what waited for history to arrive. */
static void tend(struct mode *mode)
{
    struct copy *copy = mode->state;
    if (scrollback_is_stale(copy->scrollback))
        start_afresh(copy);
    else if (copy->finishing)
        copy_finish(copy);
    else if (copy->search.running)
        search_continue(copy);
}

static void mark_matches(struct copy *copy, struct logical_line *logical_line, uint64_t line,
                         uint8_t *marks, int width)
{
    const char *wanted = copy->search.text;
    if (!wanted ||
        (line >= logical_line->end && !logical_line_read(logical_line, copy->scrollback, line)))
        return;
    const size_t size = strlen(wanted);
    for (ptrdiff_t at = logical_line_find(logical_line, wanted, 0); at >= 0;
         at = logical_line_find(logical_line, wanted, (size_t)at + size)) {
        for (const struct spot *spot = logical_line->spots + at;
             spot < logical_line->spots + at + size; spot++) {
            if (spot->line == line && spot->column < width)
                marks[spot->column] = CANVAS_MATCH;
        }
    }
}

static const char *remark(const struct copy *copy)
{
    bool fetching = copy->top < scrollback_range(copy->scrollback).loaded || copy->finishing ||
                    copy->search.running;
    if (fetching && terminal_state(copy->pane->terminal) == TERMINAL_SLEEPING)
        return "(history is in the sleeping sandbox) ";
    if (fetching)
        return "(fetching) ";
    return copy->search.failed ? "(not found) " : "";
}

static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    struct copy *copy = mode->state;
    const struct scrollback_range range = scrollback_range(copy->scrollback);
    char label[128];
    snprintf(label, sizeof(label), "%s[%" PRIu64 "/%" PRIu64 "]", remark(copy),
             range.screen - SMALLER(copy->top, range.screen), range.screen - range.first);
    uint8_t *marks = mem_alloc((size_t)area.width, 1);
    struct logical_line logical_line = {0};
    struct buf text = {0};
    for (int y = 0; y < area.height; y++) {
        const uint64_t line = copy->top + (uint64_t)y;
        int start = 0;
        int end = 0;
        memset(marks, CANVAS_UNMARKED, (size_t)area.width);
        if (line < range.end)
            mark_matches(copy, &logical_line, line, marks, area.width);
        if (selection_on_line(copy, line, &start, &end) && start < area.width)
            memset(marks + start, CANVAS_SELECTED, (size_t)(SMALLER(end, area.width) - start));
        const struct canvas_row row = {scrollback_line(copy->scrollback, line), marks,
                                       y == 0 ? label : NULL};
        canvas_paint_row(&copy->pane->canvas, copy->ui->tty, y, row);
        if (row.cells)
            vt_row_append_text(row.cells, 0, row.cells->length, &text);
    }
    shown_add(&copy->ui->display->shown, buf_text(&text), text.length);
    buf_free(&text);
    logical_line_free(&logical_line);
    free(marks);
    struct tty_cursor cursor = {.x = area.x + SMALLER(copy->cursor.column, area.width - 1),
                                .y = area.y + (int)(copy->cursor.line - copy->top)};
    cursor.visible = rect_holds(area, cursor.x, cursor.y);
    return cursor;
}

static void take(struct mode *mode, const struct vt_input *input)
{
    copy_take(mode->state, input);
}

/* The next key would act on a place that is not yet known. */
static bool is_busy(const struct mode *mode)
{
    const struct copy *copy = mode->state;
    enum terminal_state state = terminal_state(mode->pane->terminal);
    if (state != TERMINAL_LIVE && state != TERMINAL_EXITED)
        return false;
    return copy->finishing || copy->search.running ||
           copy->cursor.line < scrollback_range(copy->scrollback).loaded;
}

static const char *key_table(const struct mode *mode)
{
    if (((const struct copy *)mode->state)->jump)
        return NULL;
    return mode->ui->config->vi_keys ? BINDINGS_COPY_VI : BINDINGS_COPY_EMACS;
}

static const struct mode_key KEYS[] = {
    {"hjkl w b e 0 $ g G, or emacs's", "Move"},
    {"PageUp PageDown C-u C-d", "Scroll"},
    {"/ ? n N, or C-s C-r", "Search"},
    {"Space v V R, or C-Space", "Select text, lines or a block"},
    {"Enter y, or M-w", "Copy and leave"},
    {"q Escape", "Leave"},
    {0},
};

const struct mode_kind copy_mode = {
    .name = "copy mode",
    .place = MODE_IN_PANE,
    .take = take,
    .draw = draw,
    .release = release,
    .tend = tend,
    .is_busy = is_busy,
    .key_table = key_table,
    .keys = KEYS,
};
