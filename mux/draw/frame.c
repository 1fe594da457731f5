#include "mux/draw/frame.h"

#include "core/base/pack.h"
#include "mux/attention.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/prompt.h"
#include "mux/draw/bar.h"
#include "mux/draw/borders.h"
#include "mux/draw/view.h"
#include "mux/state.h"
#include "mux/window.h"

enum { FRAME_MS = 16, HURRIED_FRAMES = 3, BELL_MS = 200, HINT_COLUMNS = 40 };

void frame_free(struct frame *frame)
{
    buf_free(&frame->scene);
    line_free(&frame->bar);
}

void frame_hurry(struct mux *mux)
{
    mux->frame.hurried = HURRIED_FRAMES;
    if (mux->stale)
        condition_signal(&mux->stirred);
}

void frame_repaint(struct mux *mux)
{
    buf_free(&mux->frame.scene);
    mux_redraw(mux);
}

void frame_start_over(struct mux *mux)
{
    tty_measure(&mux->tty);
    frame_repaint(mux);
    window_arrange(mux);
}

void frame_ring(struct mux *mux)
{
    if (clock_ms() - mux->frame.rung_at < BELL_MS)
        return;
    mux->frame.rung_at = clock_ms();
    tty_ring(&mux->tty);
}

static void compose_message(const struct mux *mux, const char *message, struct line *line)
{
    const int columns = mux->tty.columns;
    struct buf keys = {0};
    line_add(line, TONE_BAR_NOTABLE, "%s", message);
    if (line->width > columns && columns > HINT_COLUMNS &&
        keys_append_for(mux, "show-messages", &keys)) {
        struct line hint = {0};
        line_add(&hint, TONE_BAR_NOTABLE, "... (%s)", buf_text(&keys));
        line_cut(line, columns - hint.width);
        line_join(line, &hint);
    }
    line_pad(line, TONE_BAR_NOTABLE, columns);
    buf_free(&keys);
}

/* Where there is no bar, a prompt or a message borrows the last row. */
static void compose_last_row(struct mux *mux, struct line *line, struct tty_cursor *cursor)
{
    const char *message = messages_current(mux);
    if (mux->prompt) {
        *cursor = (struct tty_cursor){true, prompt_compose(mux, line), mux->tty.rows - 1, 0};
    } else if (message) {
        compose_message(mux, message, line);
    } else if (window_height(mux) < mux->tty.rows) {
        bar_compose(mux, line);
    }
}

/* Returns whether it differs from the one drawn. */
static bool update_scene(struct mux *mux, bool has_last_row)
{
    struct buf scene = {0};
    pack_number(&scene, has_last_row);
    pack_number(&scene, (uintptr_t)mux_pane(mux));
    LIST_EACH (pane, &mux->panes, struct pane, link) {
        if (pane->area.width > 0) {
            pack_number(&scene, (uintptr_t)pane);
            buf_append(&scene, &pane->area, sizeof(pane->area));
        }
    }
    struct buf *drawn = &mux->frame.scene;
    bool differs =
        scene.length != drawn->length || memcmp(scene.data, drawn->data, scene.length) != 0;
    buf_free(drawn);
    *drawn = scene;
    return differs;
}

static void draw_chrome(struct mux *mux, const struct line *last_row)
{
    struct tty *tty = &mux->tty;
    bool anew = update_scene(mux, last_row->count > 0);
    if (anew) {
        chrome_erase(tty->chrome);
        borders_draw(mux);
        LIST_EACH (pane, &mux->panes, struct pane, link)
            canvas_forget(&pane->canvas);
    }
    if (anew || !line_equals(last_row, &mux->frame.bar)) {
        line_draw(last_row, tty->chrome, tty->rows - 1, tty->columns);
        tty_draw_chrome(tty);
    }
}

/* Curses has the whole screen meanwhile, and must first be rid of the panes' cells. */
static struct tty_cursor draw_menu(struct mux *mux, const struct line *last_row)
{
    struct tty *tty = &mux->tty;
    if (!mux->frame.had_menu)
        chrome_forget(tty->chrome);
    buf_free(&mux->frame.scene);
    chrome_erase(tty->chrome);
    struct tty_cursor cursor = menu_draw(mux);
    line_draw(last_row, tty->chrome, tty->rows - 1, tty->columns);
    tty_draw_chrome(tty);
    return cursor;
}

static struct tty_cursor paint_pane(struct pane *pane, int number)
{
    struct mux *mux = pane->mux;
    struct rect area = pane->area;
    if (mux->frame.bar.count > 0)
        area.height = SMALLER(area.height, mux->tty.rows - 1 - area.y);
    struct buf label = {0};
    if (keys_await_pane_number(mux)) {
        buf_printf(&label, " %d ", number);
        pane_append_name(pane, &label);
        buf_printf(&label, " %dx%d ", pane->area.width, pane->area.height);
    }
    struct tty_cursor cursor = view_paint(pane, area, label.length ? buf_text(&label) : NULL);
    buf_free(&label);
    return cursor;
}

/* Wrapping is off meanwhile, for a terminal that finds some character wider than we do. */
static struct tty_cursor paint_panes(struct mux *mux)
{
    struct tty *tty = &mux->tty;
    struct tty_cursor cursor = {0};
    const size_t start = tty->frame.length;
    abilities_put(&tty->abilities, CAP_WRAP_OFF, &tty->frame);
    const size_t empty = tty->frame.length;
    int number = 0;
    for (struct tile *leaf = tile_first(mux->current->root); leaf;
         leaf = tile_next(leaf), number++) {
        if (leaf->pane->area.width == 0)
            continue;
        struct tty_cursor own = paint_pane(leaf->pane, number);
        cursor = leaf->pane == mux_pane(mux) ? own : cursor;
    }
    if (tty->frame.length == empty)
        buf_truncate(&tty->frame, start);
    else
        abilities_put(&tty->abilities, CAP_WRAP_ON, &tty->frame);
    return cursor;
}

static void draw(struct mux *mux)
{
    struct tty_cursor cursor = {0};
    struct line last_row = {0};
    struct tty_cursor in_prompt = {0};
    compose_last_row(mux, &last_row, &in_prompt);
    if (mux->menu)
        cursor = draw_menu(mux, &last_row);
    else
        draw_chrome(mux, &last_row);
    line_free(&mux->frame.bar);
    mux->frame.bar = last_row;
    mux->frame.had_menu = mux->menu;
    if (mux->current && !mux->menu)
        cursor = paint_panes(mux);
    tty_end_frame(&mux->tty, mux->prompt ? in_prompt : cursor);
}

static void tend(struct mux *mux)
{
    LIST_EACH (pane, &mux->panes, struct pane, link)
        pane_tend(pane);
    attention_tend(mux);
    mouse_tend(mux);
    condition_signal(&mux->frame.tended);
}

static int await_turn(struct task *task, struct mux *mux)
{
    for (;;) {
        int64_t earliest = mux->frame.hurried > 0 ? 0 : mux->frame.drawn_at + FRAME_MS;
        int64_t due = mux->stale ? earliest : mux->redraw_at;
        if (due <= clock_ms())
            return task_is_cancelled(task) ? -ECANCELED : 0;
        if (condition_wait(task, &mux->stirred, due) == -ECANCELED)
            return -ECANCELED;
    }
}

/* While the terminal is slow to take a frame, changes pile up and cost one more frame in all. */
void frame_keep_drawing(struct task *task, void *argument)
{
    struct mux *mux = argument;
    int result = 0;
    while (result == 0 && (result = await_turn(task, mux)) == 0) {
        mux->redraw_at = CLOCK_NEVER;
        tend(mux);
        mux->stale = false;
        draw(mux);
        if (mux->tty.unsent.length > 0) {
            mux->frame.drawn_at = clock_ms();
            mux->frame.hurried -= mux->frame.hurried > 0;
        }
        result = tty_flush(task, &mux->tty, CLOCK_NEVER);
    }
    if (result != -ECANCELED)
        mux_leave(mux);
}
