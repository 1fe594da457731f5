#include "mux/draw/borders.h"

#include "mux/format/styled.h"
#include "mux/tty/pen.h"

enum { LABEL_MARGIN = 2 };

struct borders {
    struct tty *tty;
    struct tile *root; /* NULL while one pane is shown alone */
    struct rect area;  /* of the tiles */
    struct rect outline;
};

static bool is_border(const struct borders *borders, int x, int y)
{
    return borders->root && tile_before_border(borders->root, x, y - borders->area.y) != NULL;
}

static const char *glyph_at(const struct borders *borders, int x, int y, bool stacked)
{
    static const char *const ACROSS[] = {"─", "┴", "┬", "┼"};
    static const char *const DOWN[] = {"│", "┤", "├", "┼"};
    if (stacked)
        return ACROSS[is_border(borders, x, y - 1) + 2 * is_border(borders, x, y + 1)];
    return DOWN[is_border(borders, x - 1, y) + 2 * is_border(borders, x + 1, y)];
}

static void paint_run(const struct borders *borders, int x, int y, int length, bool stacked)
{
    struct tty *tty = borders->tty;
    struct pen pen = pen_start(&tty->abilities, &tty->frame, x, y);
    for (int i = 0; i < length; i++) {
        const char *glyph = glyph_at(borders, x, y, stacked);
        if (i > 0 && !stacked)
            abilities_move(&tty->abilities, x, y, &tty->frame);
        pen_set_style(
            &pen,
            tty->looks[rect_holds(borders->outline, x, y) ? TONE_BORDER_FOCUSED : TONE_BORDER]);
        pen_put(&pen, glyph, strlen(glyph), 1);
        *(stacked ? &x : &y) += 1;
    }
    pen_finish(&pen);
}

/* Two panes share their only border, so each gets half of it. */
static struct rect focus_outline(const struct window *window)
{
    const struct rect area = window->focused->area;
    struct rect outline = {area.x - 1, area.y - 1, area.width + 2, area.height + 2};
    if (tile_count(window->root) != 2 || layout_border_status(window->layout) != BORDER_STATUS_OFF)
        return outline;
    bool stacked = window->root->stacked;
    int *length = stacked ? &outline.width : &outline.height;
    if (tile_first(window->root)->pane == window->focused)
        *length /= 2;
    else
        *(stacked ? &outline.x : &outline.y) += *length / 2;
    return outline;
}

static void paint_inside(const struct borders *borders, const struct tile *tile)
{
    LIST_EACH (child, &tile->children, struct tile, link) {
        const struct rect area = child->area;
        paint_inside(borders, child);
        if (child->link.next)
            paint_run(borders, area.x + (tile->stacked ? 0 : area.width),
                      borders->area.y + area.y + (tile->stacked ? area.height : 0),
                      tile_extent(child, !tile->stacked), tile->stacked);
    }
}

static void paint_label(struct ui *ui, const struct pane *pane, bool above)
{
    const struct rect area = pane->area;
    const enum tone tone = pane == pane->window->focused ? TONE_BORDER_FOCUSED : TONE_BORDER;
    struct line label = {0};
    styled_add((struct scope){ui->config, ui, pane}, OPTION_PANE_BORDER_FORMAT,
               ui->tty->looks[tone], &label);
    if (area.width > 2 * LABEL_MARGIN)
        line_paint(&label, ui->tty, area.x + LABEL_MARGIN,
                   above ? area.y - 1 : area.y + area.height, area.x + area.width - LABEL_MARGIN);
    line_free(&label);
}

void borders_paint(struct ui *ui)
{
    struct window *window = ui->layout->current;
    const struct rect area = layout_tile_area(ui->layout);
    const struct rect own = window->focused->area;
    const bool is_alone = own.width == area.width && own.height == area.height;
    const struct borders borders = {ui->tty, is_alone ? NULL : window->root, area,
                                    focus_outline(window)};
    const int side = layout_border_status(ui->layout);
    if (!is_alone)
        paint_inside(&borders, window->root);
    if (side == BORDER_STATUS_OFF)
        return;
    paint_run(&borders, 0, side == BORDER_STATUS_TOP ? area.y - 1 : area.y + area.height,
              area.width, true);
    for (struct tile *leaf = tile_first(window->root); leaf; leaf = tile_next(leaf))
        paint_label(ui, leaf->pane, side == BORDER_STATUS_TOP);
}
