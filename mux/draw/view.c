#include "mux/draw/view.h"

#include "mux/layout/layout.h"

enum { QUIET_CONNECTING_MS = 500, NOTICE_ROWS = 8 };

static void offer(const struct layout *layout, const char *command, const char *effect,
                  struct buf *out)
{
    struct buf keys = {0};
    if (config_append_keys_for(&layout->display->config, command, &keys))
        buf_printf(out, " %s %s.", buf_text(&keys), effect);
    buf_free(&keys);
}

static void describe_state(const struct pane *pane, struct buf *out)
{
    const char *name = sandbox_title(pane->sandbox);
    const char *problem = terminal_problem(pane->terminal);
    switch (terminal_state(pane->terminal)) {
    case TERMINAL_LIVE:
        break;
    case TERMINAL_CONNECTING:
        if (clock_ms() < pane->state_since + QUIET_CONNECTING_MS)
            display_redraw_at(pane->layout->display, pane->state_since + QUIET_CONNECTING_MS);
        else
            buf_printf(out, "%s %s...",
                       sandbox_state(pane->sandbox) == SANDBOX_RUNNING ? "Connecting to" : "Waking",
                       name);
        break;
    case TERMINAL_SLEEPING:
        buf_printf(out, "%s is sleeping. A key wakes it.", name);
        break;
    case TERMINAL_OFFLINE:
        buf_printf(out, "offline: %s", problem);
        break;
    case TERMINAL_ENDED:
        buf_append_text(out, problem);
        break;
    case TERMINAL_EXITED:
        buf_printf(out, "The program exited with status %d.",
                   terminal_status(pane->terminal)->exit_status);
        break;
    case TERMINAL_GONE:
        buf_printf(out, "%s.", problem);
        break;
    }
}

static void add_paragraph(struct strings *lines, struct buf *paragraph, int width)
{
    chrome_wrap(buf_text(paragraph), width, NOTICE_ROWS, lines);
    buf_free(paragraph);
}

static void compose_notice(const struct pane *pane, int width, struct strings *lines)
{
    enum terminal_state state = terminal_state(pane->terminal);
    struct buf text = {0};
    struct buf held = {0};
    if (terminal_held(pane->terminal, &held) > 0) {
        buf_printf(&text, "Held: %s ", buf_text(&held));
        offer(pane->layout, "discard-input", "discards it", &text);
    }
    buf_free(&held);
    add_paragraph(lines, &text, width);
    describe_state(pane, &text);
    if (state == TERMINAL_EXITED || state == TERMINAL_GONE) {
        offer(pane->layout, "confirm-before kill-pane", "closes", &text);
        offer(pane->layout, "respawn-pane", "starts a shell", &text);
    }
    add_paragraph(lines, &text, width);
}

/* The notice takes the last rows, and the screen moves up where it would hide the cursor's. */
static struct tty_cursor paint_with_notice(struct pane *pane, const struct strings *lines,
                                           const char *label)
{
    struct canvas *canvas = &pane->canvas;
    struct tty *tty = &pane->layout->display->tty;
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    const int rows = LARGER(canvas->area.height - (int)lines->count, 0);
    const int top = LARGER(screen->cursor_row + 1 - rows, 0);
    for (int y = 0; y < rows; y++) {
        const struct vt_row *cells = top + y < screen->rows ? screen->lines[top + y] : NULL;
        canvas_paint_row(canvas, tty, y, (struct canvas_row){cells, NULL, y == 0 ? label : NULL});
    }
    for (size_t i = 0; i < lines->count && rows + (int)i < canvas->area.height; i++)
        canvas_paint_notice(canvas, tty, rows + (int)i, lines->items[i], strlen(lines->items[i]));
    struct tty_cursor cursor = {.x = canvas->area.x + screen->cursor_column,
                                .y = canvas->area.y + screen->cursor_row - top,
                                .shape = screen->cursor_shape};
    cursor.visible = lines->count == 0 && screen->modes.flags & VT_MODE_CURSOR_VISIBLE &&
                     rect_holds(canvas->area, cursor.x, cursor.y);
    return cursor;
}

struct tty_cursor view_paint(struct pane *pane, const char *label)
{
    struct strings notice = {0};
    if (terminal_state(pane->terminal) != TERMINAL_LIVE)
        compose_notice(pane, pane->canvas.area.width, &notice);
    const struct tty_cursor cursor =
        notice.count > 0 || label ? paint_with_notice(pane, &notice, label) : pane_paint(pane);
    strings_free(&notice);
    return cursor;
}
