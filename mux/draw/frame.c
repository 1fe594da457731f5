#include "mux/draw/frame.h"

#include "core/base/pack.h"
#include "mux/draw/bar.h"
#include "mux/draw/borders.h"
#include "mux/draw/status.h"
#include "mux/draw/view.h"
#include "mux/format/styled.h"

#include <xxhash.h>

enum { HINT_COLUMNS = 40 };

void frame_free(struct frame *frame)
{
    buf_free(&frame->scene);
    line_free(&frame->bar);
}

static void compose_message(const struct display *display, const char *message, struct line *line)
{
    const int columns = display->tty.columns;
    struct buf keys = {0};
    line_add(line, TONE_MESSAGE, "%s", message);
    if (line->width > columns && columns > HINT_COLUMNS &&
        config_append_keys_for(&display->config, "show-messages", &keys)) {
        struct line hint = {0};
        line_add(&hint, TONE_MESSAGE, "... (%s)", buf_text(&keys));
        line_cut(line, columns - hint.width);
        line_join(line, &hint);
    }
    line_pad(line, TONE_MESSAGE, columns);
    buf_free(&keys);
}

/* Where there is no bar, a prompt or a message borrows its row. */
static void compose_bar(struct ui *ui, struct line *line)
{
    const char *message = messages_current(ui->display);
    if (mode_at(ui, MODE_IN_BAR, NULL))
        line_pad(line, TONE_PLAIN, ui->tty->columns);
    else if (message)
        compose_message(ui->display, message, line);
    else if (layout_has_bar(ui->layout) && status_is_wanted(ui->config))
        status_compose(ui, line);
    else if (layout_has_bar(ui->layout))
        bar_compose(ui->layout, line);
}

/* Returns whether it differs from the one drawn. */
static bool update_scene(struct frame *frame, const struct ui *ui, bool has_bar)
{
    const struct layout *layout = ui->layout;
    struct buf scene = {0};
    pack_number(&scene, layout->display->repaints);
    pack_number(&scene, has_bar);
    pack_number(&scene, (uintptr_t)mode_at(ui, MODE_ON_PANES, NULL));
    buf_append(&scene, ui->tty->looks, sizeof(ui->tty->looks));
    pack_number(&scene, (uintptr_t)layout_pane(layout));
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (pane->area.width > 0) {
            pack_number(&scene, (uintptr_t)pane);
            buf_append(&scene, &pane->area, sizeof(pane->area));
        }
    }
    struct buf *drawn = &frame->scene;
    bool differs =
        scene.length != drawn->length || memcmp(scene.data, drawn->data, scene.length) != 0;
    buf_free(drawn);
    *drawn = scene;
    return differs;
}

/* What a style that the user has set starts from. */
static struct vt_style base_of(const struct vt_style *looks, enum tone tone)
{
    return looks[tone == TONE_BAR_CURRENT ? TONE_BAR : TONE_PLAIN];
}

static void choose_looks(struct ui *ui)
{
    static const struct {
        enum tone tone;
        enum option option;
    } STYLED[] = {
        {TONE_BAR, OPTION_STATUS_STYLE},
        {TONE_BAR_CURRENT, OPTION_WINDOW_STATUS_CURRENT_STYLE},
        {TONE_MESSAGE, OPTION_MESSAGE_STYLE},
        {TONE_MARKED, OPTION_MODE_STYLE},
        {TONE_BORDER, OPTION_PANE_BORDER_STYLE},
        {TONE_BORDER_FOCUSED, OPTION_PANE_ACTIVE_BORDER_STYLE},
    };
    struct vt_style *looks = ui->tty->looks;
    for (enum tone tone = 0; tone < TONE_COUNT; tone++)
        looks[tone] = chrome_look(ui->tty->chrome, tone);
    for (size_t i = 0; i < COUNT_OF(STYLED); i++) {
        const enum tone tone = STYLED[i].tone;
        if (ui->config->options.texts[STYLED[i].option])
            looks[tone] = styled_look(scope_of(ui), STYLED[i].option, base_of(looks, tone));
    }
}

/* Curses has the whole screen meanwhile, and must first be rid of the panes' cells. */
static struct tty_cursor draw_view(struct frame *frame, struct mode *view)
{
    struct tty *tty = view->ui->tty;
    if (!frame->had_view)
        chrome_forget(tty->chrome);
    buf_free(&frame->scene);
    chrome_erase(tty->chrome);
    return view->kind->draw(view, layout_view_area(view->ui->layout));
}

static struct tty_cursor paint_pane(const struct frame *frame, struct ui *ui, struct pane *pane)
{
    struct rect area = pane->area;
    if (frame->bar.count > 0 && !layout_has_bar(ui->layout))
        area.height = SMALLER(area.height, ui->tty->rows - 1 - area.y);
    canvas_move(&pane->canvas, area);
    const struct scope scope = {ui->config, ui, pane};
    const struct vt_style ground = styled_look(scope, OPTION_WINDOW_STYLE, (struct vt_style){0});
    canvas_set_colors(&pane->canvas, &terminal_screen(pane->terminal)->palette,
                      pane == pane->window->focused
                          ? styled_look(scope, OPTION_WINDOW_ACTIVE_STYLE, ground)
                          : ground);
    pane->canvas.plain &=
        !mode_at(ui, MODE_ON_PANES, NULL); /* scrolling would move the popup too */
    struct mode *mode = mode_at(ui, MODE_IN_PANE, pane);
    if (mode)
        return mode->kind->draw(mode, area);
    struct buf label = {0};
    if (clock_ms() < ui->numbers_until) {
        display_redraw_at(ui->display, ui->numbers_until);
        buf_printf(&label, " %d ", window_pane_number(pane));
        pane_append_name(pane, &label);
        buf_printf(&label, " %dx%d ", pane->area.width, pane->area.height);
    }
    struct tty_cursor cursor = view_paint(pane, label.length ? buf_text(&label) : NULL);
    buf_free(&label);
    return cursor;
}

static struct tty_cursor paint_window(struct frame *frame, struct ui *ui, bool anew)
{
    struct buf *out = &ui->tty->frame;
    struct tty_cursor cursor = {0};
    const size_t start = out->length;
    if (anew || layout_border_status(ui->layout) != BORDER_STATUS_OFF) {
        borders_paint(ui);
        const uint64_t hash =
            out->length > start ? XXH3_64bits(out->data + start, out->length - start) : 0;
        if (!anew && hash == frame->borders)
            buf_truncate(out, start);
        frame->borders = hash;
    }
    for (struct tile *leaf = tile_first(ui->layout->current->root); leaf; leaf = tile_next(leaf)) {
        if (anew)
            canvas_forget(&leaf->pane->canvas);
        if (leaf->pane->area.width == 0)
            continue;
        struct tty_cursor own = paint_pane(frame, ui, leaf->pane);
        cursor = leaf->pane == layout_pane(ui->layout) ? own : cursor;
    }
    struct mode *popup = mode_at(ui, MODE_ON_PANES, NULL);
    if (popup)
        cursor = popup->kind->draw(popup, out->length > start ? layout_view_area(ui->layout)
                                                              : (struct rect){0});
    return cursor;
}

static void paint_bar(const struct line *bar, struct tty *tty, int row)
{
    struct line blank = {0};
    line_pad(&blank, TONE_PLAIN, tty->columns);
    line_paint(bar->count > 0 ? bar : &blank, tty, 0, row, tty->columns);
    line_free(&blank);
}

static void set_title(struct ui *ui)
{
    if (!config_number(ui->config, OPTION_SET_TITLES))
        return;
    char *title =
        scope_text(scope_of(ui), options_text(&ui->config->options, OPTION_SET_TITLES_STRING));
    tty_set_title(ui->tty, title);
    free(title);
}

void frame_draw(struct frame *frame, struct ui *ui)
{
    struct tty *tty = ui->tty;
    struct mode *view = mode_at(ui, MODE_OVER_PANES, NULL);
    struct mode *prompt = mode_at(ui, MODE_IN_BAR, NULL);
    const int row = layout_bar_row(ui->layout);
    struct tty_cursor cursor = {0};
    struct line bar = {0};
    choose_looks(ui);
    set_title(ui);
    compose_bar(ui, &bar);
    const bool anew = view || update_scene(frame, ui, bar.count > 0);
    const bool has_new_bar = anew || !line_equals(&bar, &frame->bar);
    if (view)
        cursor = draw_view(frame, view);
    if (anew && !view)
        chrome_erase(tty->chrome);
    if (anew)
        tty_draw_chrome(tty);
    line_free(&frame->bar);
    frame->bar = bar;
    frame->had_view = view;

    /* Wrapping is off from here on, for a terminal that finds some character wider than we do. */
    const size_t start = tty->frame.length;
    abilities_put(&tty->abilities, CAP_WRAP_OFF, &tty->frame);
    const size_t empty = tty->frame.length;
    if (ui->layout->current && !view)
        cursor = paint_window(frame, ui, anew);
    if (prompt)
        cursor = prompt->kind->draw(prompt, (struct rect){0, row, tty->columns, 1});
    else if (has_new_bar && (bar.count > 0 || view))
        paint_bar(&bar, tty, row);
    if (tty->frame.length == empty)
        buf_truncate(&tty->frame, start);
    else
        abilities_put(&tty->abilities, CAP_WRAP_ON, &tty->frame);
    tty_end_frame(tty, cursor);
}
