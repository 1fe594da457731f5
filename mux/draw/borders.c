#include "mux/draw/borders.h"

#include "mux/layout/layout.h"
#include "mux/layout/window.h"

static bool is_border(struct tile *root, int x, int y)
{
    return tile_before_border(root, x, y) != NULL;
}

static int joins_at(struct tile *root, int x, int y, bool stacked)
{
    if (stacked)
        return JOINS_LEFT | JOINS_RIGHT | (is_border(root, x, y - 1) ? JOINS_UP : 0) |
               (is_border(root, x, y + 1) ? JOINS_DOWN : 0);
    return JOINS_UP | JOINS_DOWN | (is_border(root, x - 1, y) ? JOINS_LEFT : 0) |
           (is_border(root, x + 1, y) ? JOINS_RIGHT : 0);
}

/* Two panes share their only border, so each gets half of it. */
static struct rect focus_halo(const struct window *window)
{
    const struct rect area = window->focused->area;
    struct rect halo = {area.x - 1, area.y - 1, area.width + 2, area.height + 2};
    if (tile_count(window->root) != 2)
        return halo;
    bool stacked = window->root->stacked;
    int *length = stacked ? &halo.width : &halo.height;
    if (tile_first(window->root)->pane == window->focused)
        *length /= 2;
    else
        *(stacked ? &halo.x : &halo.y) += *length / 2;
    return halo;
}

static void draw_inside(struct layout *layout, const struct tile *tile, struct rect halo)
{
    LIST_EACH (child, &tile->children, struct tile, link) {
        draw_inside(layout, child, halo);
        const struct rect area = child->area;
        for (int i = 0; child->link.next && i < tile_extent(child, !tile->stacked); i++) {
            int x = area.x + (tile->stacked ? i : area.width);
            int y = area.y + (tile->stacked ? area.height : i);
            chrome_border(layout->display->tty.chrome, x, y,
                          joins_at(layout->current->root, x, y, tile->stacked),
                          rect_holds(halo, x, y) ? TONE_GOOD : TONE_PLAIN);
        }
    }
}

void borders_draw(struct layout *layout)
{
    const struct pane *pane = layout_pane(layout);
    if (pane && (pane->area.width < layout->display->tty.columns ||
                 pane->area.height < window_height(layout)))
        draw_inside(layout, layout->current->root, focus_halo(layout->current));
}
