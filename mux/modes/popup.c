#include "mux/modes/popup.h"

#include "mux/modes/chord.h"
#include "mux/tty/line.h"

#include <xxhash.h>

struct popup {
    struct pane *pane;
    struct popup_options options;
    char *title;
    uint64_t border; /* a hash of the one painted */
};

static struct rect box_of(const struct popup *popup)
{
    const struct rect whole = layout_view_area(popup->pane->layout);
    const int width = SMALLER(popup->options.width, whole.width);
    const int height = SMALLER(popup->options.height, whole.height);
    return (struct rect){(whole.width - width) / 2, whole.y + (whole.height - height) / 2, width,
                         height};
}

static void place(struct popup *popup)
{
    const struct rect box = box_of(popup);
    const bool fits = box.width > 2 && box.height > 2;
    pane_place(popup->pane, fits
                                ? (struct rect){box.x + 1, box.y + 1, box.width - 2, box.height - 2}
                                : (struct rect){0});
}

int popup_open(struct ui *ui, const struct pane_request *request,
               const struct popup_options *options, struct error *error)
{
    struct pane *pane = NULL;
    const int result = pane_open(ui->layout, request, &pane, error);
    if (result < 0)
        return result;
    pane_shelve(pane, "");
    struct popup *popup = MEM_NEW(struct popup);
    *popup = (struct popup){.pane = pane, .options = *options, .title = mem_string(options->title)};
    place(popup);
    mode_open(ui, &popup_mode, popup, NULL);
    return 0;
}

static void take(struct mode *mode, const struct vt_input *input)
{
    struct pane *pane = ((struct popup *)mode->state)->pane;
    const enum terminal_state state = terminal_state(pane->terminal);
    const bool is_over =
        state == TERMINAL_EXITED || state == TERMINAL_GONE || state == TERMINAL_ENDED;
    if (input->kind == VT_INPUT_MOUSE)
        return;
    if (is_over || (state == TERMINAL_OFFLINE && chord_cancels(chord_of(input))))
        mode_close(mode);
    else
        pane_send(pane, input);
}

static void tend(struct mode *mode)
{
    struct popup *popup = mode->state;
    const struct terminal *terminal = popup->pane->terminal;
    const int closes = popup->options.closes;
    place(popup);
    pane_settle_size(popup->pane);
    if (terminal_state(terminal) == TERMINAL_GONE) {
        messages_show(mode->ui->display, "%s", terminal_problem(terminal));
        mode_close(mode);
    } else if (terminal_state(terminal) == TERMINAL_EXITED &&
               (closes == 1 || (closes == 2 && terminal_status(terminal)->exit_status == 0))) {
        mode_close(mode);
    }
}

static void paint_edge(struct tty *tty, struct rect box, int y, const char *text)
{
    const bool is_top = y == box.y;
    struct line line = {0};
    line_add(&line, TONE_PLAIN, "%s", is_top ? "┌" : "└");
    if (*text)
        line_add(&line, TONE_STRONG, " %s ", text);
    line_cut(&line, box.width - 1);
    while (line.width < box.width - 1)
        line_add(&line, TONE_PLAIN, "─");
    line_add(&line, TONE_PLAIN, "%s", is_top ? "┐" : "┘");
    line_paint(&line, tty, box.x, y, box.x + box.width);
    line_free(&line);
}

static const char *remark(const struct terminal *terminal)
{
    if (terminal_state(terminal) == TERMINAL_EXITED || terminal_state(terminal) == TERMINAL_ENDED)
        return "A key closes this";
    return terminal_state(terminal) == TERMINAL_OFFLINE ? "offline: Escape closes this" : "";
}

static void paint_border(const struct popup *popup, struct tty *tty)
{
    const struct rect box = box_of(popup);
    struct line side = {0};
    line_add(&side, TONE_PLAIN, "│");
    paint_edge(tty, box, box.y, popup->title ? popup->title : sandbox_title(popup->pane->sandbox));
    for (int y = box.y + 1; y < box.y + box.height - 1; y++) {
        line_paint(&side, tty, box.x, y, tty->columns);
        line_paint(&side, tty, box.x + box.width - 1, y, tty->columns);
    }
    paint_edge(tty, box, box.y + box.height - 1, remark(popup->pane->terminal));
    line_free(&side);
}

/* `area` is empty unless something else was painted in this frame, perhaps over the box. */
static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    struct popup *popup = mode->state;
    struct pane *pane = popup->pane;
    struct tty *tty = mode->ui->tty;
    if (pane->area.width == 0)
        return (struct tty_cursor){0};
    canvas_move(&pane->canvas, pane->area);
    canvas_set_colors(&pane->canvas, &terminal_screen(pane->terminal)->palette,
                      (struct vt_style){0});
    const size_t start = tty->frame.length;
    paint_border(popup, tty);
    const uint64_t border = XXH3_64bits(tty->frame.data + start, tty->frame.length - start);
    if (area.width > 0)
        canvas_forget(&pane->canvas);
    else if (border == popup->border)
        buf_truncate(&tty->frame, start);
    popup->border = border;
    return pane_paint(pane);
}

static void release(void *state)
{
    struct popup *popup = state;
    pane_close(popup->pane, true);
    free(popup->title);
    free(popup);
}

const struct mode_kind popup_mode = {
    .name = "popup",
    .place = MODE_ON_PANES,
    .take = take,
    .draw = draw,
    .release = release,
    .tend = tend,
};
