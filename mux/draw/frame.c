#include "mux/draw/frame.h"

#include "core/base/pack.h"
#include "mux/draw/bar.h"
#include "mux/draw/borders.h"
#include "mux/draw/view.h"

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
    line_add(line, TONE_BAR_NOTABLE, "%s", message);
    if (line->width > columns && columns > HINT_COLUMNS &&
        config_append_keys_for(&display->config, "show-messages", &keys)) {
        struct line hint = {0};
        line_add(&hint, TONE_BAR_NOTABLE, "... (%s)", buf_text(&keys));
        line_cut(line, columns - hint.width);
        line_join(line, &hint);
    }
    line_pad(line, TONE_BAR_NOTABLE, columns);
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
    else if (window_height(ui->layout) < ui->tty->rows)
        bar_compose(ui->layout, line);
}

/* Returns whether it differs from the one drawn. */
static bool update_scene(struct frame *frame, const struct layout *layout, bool has_bar)
{
    struct buf scene = {0};
    pack_number(&scene, layout->display->repaints);
    pack_number(&scene, has_bar);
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

static void draw_borders(struct layout *layout)
{
    chrome_erase(layout->display->tty.chrome);
    borders_draw(layout);
    LIST_EACH (pane, &layout->panes, struct pane, link)
        canvas_forget(&pane->canvas);
}

/* Curses has the whole screen meanwhile, and must first be rid of the panes' cells. */
static struct tty_cursor draw_view(struct frame *frame, struct mode *view)
{
    struct tty *tty = view->ui->tty;
    if (!frame->had_view)
        chrome_forget(tty->chrome);
    buf_free(&frame->scene);
    chrome_erase(tty->chrome);
    return view->kind->draw(view, (struct rect){0, 0, tty->columns, tty->rows - 1});
}

static struct tty_cursor paint_pane(const struct frame *frame, struct ui *ui, struct pane *pane,
                                    int number)
{
    struct rect area = pane->area;
    if (frame->bar.count > 0)
        area.height = SMALLER(area.height, ui->tty->rows - 1 - area.y);
    canvas_move(&pane->canvas, area);
    struct mode *mode = mode_at(ui, MODE_IN_PANE, pane);
    if (mode)
        return mode->kind->draw(mode, area);
    struct buf label = {0};
    if (clock_ms() < ui->numbers_until) {
        display_redraw_at(ui->display, ui->numbers_until);
        buf_printf(&label, " %d ", number);
        pane_append_name(pane, &label);
        buf_printf(&label, " %dx%d ", pane->area.width, pane->area.height);
    }
    struct tty_cursor cursor = view_paint(pane, label.length ? buf_text(&label) : NULL);
    buf_free(&label);
    return cursor;
}

/* Wrapping is off meanwhile, for a terminal that finds some character wider than we do. */
static struct tty_cursor paint_panes(const struct frame *frame, struct ui *ui)
{
    struct tty *tty = ui->tty;
    struct tty_cursor cursor = {0};
    const size_t start = tty->frame.length;
    abilities_put(&tty->abilities, CAP_WRAP_OFF, &tty->frame);
    const size_t empty = tty->frame.length;
    int number = 0;
    for (struct tile *leaf = tile_first(ui->layout->current->root); leaf;
         leaf = tile_next(leaf), number++) {
        if (leaf->pane->area.width == 0)
            continue;
        struct tty_cursor own = paint_pane(frame, ui, leaf->pane, number);
        cursor = leaf->pane == layout_pane(ui->layout) ? own : cursor;
    }
    if (tty->frame.length == empty)
        buf_truncate(&tty->frame, start);
    else
        abilities_put(&tty->abilities, CAP_WRAP_ON, &tty->frame);
    return cursor;
}

void frame_draw(struct frame *frame, struct ui *ui)
{
    struct tty *tty = ui->tty;
    struct mode *view = mode_at(ui, MODE_OVER_PANES, NULL);
    struct mode *prompt = mode_at(ui, MODE_IN_BAR, NULL);
    struct tty_cursor cursor = {0};
    struct tty_cursor in_prompt = {0};
    struct line bar = {0};
    compose_bar(ui, &bar);
    const bool anew = view || update_scene(frame, ui->layout, bar.count > 0);
    if (view)
        cursor = draw_view(frame, view);
    else if (anew)
        draw_borders(ui->layout);
    if (anew || prompt || !line_equals(&bar, &frame->bar)) {
        line_draw(&bar, tty->chrome, tty->rows - 1, tty->columns);
        if (prompt)
            in_prompt =
                prompt->kind->draw(prompt, (struct rect){0, tty->rows - 1, tty->columns, 1});
        tty_draw_chrome(tty);
    }
    line_free(&frame->bar);
    frame->bar = bar;
    frame->had_view = view;
    if (ui->layout->current && !view)
        cursor = paint_panes(frame, ui);
    tty_end_frame(tty, prompt ? in_prompt : cursor);
}
