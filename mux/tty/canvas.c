#include "mux/tty/canvas.h"

#include "core/vt/unicode.h"
#include "mux/tty/pen.h"

#include <xxhash.h>

enum { BLACK = VT_COLOR_PALETTE | 0, CYAN = VT_COLOR_PALETTE | 6 };

void canvas_free(struct canvas *canvas)
{
    free(canvas->hashes);
    vt_damage_free(&canvas->damage);
}

static void forget_rows(struct canvas *canvas, int first, int count)
{
    for (int y = first; y < first + count; y++)
        canvas->hashes[y] = 0;
}

void canvas_forget(struct canvas *canvas)
{
    forget_rows(canvas, 0, canvas->area.height);
    canvas->plain = false;
}

void canvas_move(struct canvas *canvas, struct rect area)
{
    if (memcmp(&area, &canvas->area, sizeof(area)) == 0)
        return;
    canvas->area = area;
    canvas->hashes = mem_resize(canvas->hashes, (size_t)area.height + 1, sizeof(*canvas->hashes));
    canvas_forget(canvas);
}

void canvas_set_colors(struct canvas *canvas, const struct vt_palette *palette,
                       struct vt_style ground)
{
    if (palette->colors[VT_PALETTE_FOREGROUND])
        ground.foreground = palette->colors[VT_PALETTE_FOREGROUND];
    if (palette->colors[VT_PALETTE_BACKGROUND])
        ground.background = palette->colors[VT_PALETTE_BACKGROUND];
    canvas->plain &=
        vt_style_equal(&canvas->ground, &ground) && canvas->palette_changes == palette->changes;
    canvas->ground = ground;
    canvas->palette = palette;
    canvas->palette_changes = palette->changes;
}

static uint32_t shown_color(const struct canvas *canvas, uint32_t color, uint32_t ground)
{
    if (color == VT_COLOR_DEFAULT)
        return ground;
    const bool may_differ = canvas->palette_changes > 0 && !vt_color_is_rgb(color);
    return may_differ && canvas->palette->colors[color & 0xff]
               ? canvas->palette->colors[color & 0xff]
               : color;
}

static struct vt_style highlight(const struct tty *tty, enum canvas_mark mark)
{
    if (mark == CANVAS_SELECTED || tty->abilities.colors < 8)
        return tty->looks[TONE_MARKED];
    return (struct vt_style){.foreground = BLACK, .background = CYAN};
}

static int right_end(const struct canvas *canvas, const struct tty *tty, int y)
{
    int end = canvas->area.x + canvas->area.width;
    bool corner = end == tty->columns && canvas->area.y + y == tty->rows - 1;
    return corner && tty->abilities.corner_scrolls ? end - 1 : end;
}

/* Takes back what was written from `start` on if the row shows that already. */
static void keep_if_new(struct canvas *canvas, struct tty *tty, int y, size_t start)
{
    uint64_t hash = XXH3_64bits(tty->frame.data + start, tty->frame.length - start) | 1;
    if (hash == canvas->hashes[y])
        buf_truncate(&tty->frame, start);
    canvas->hashes[y] = hash;
}

static int columns_in_use(const struct canvas *canvas, struct canvas_row row, int width)
{
    if (canvas->reversed || canvas->ground.background)
        return width;
    int used = row.cells ? SMALLER(row.cells->length, width) : 0;
    for (int x = used; row.marks && x < width; x++)
        used = row.marks[x] != CANVAS_UNMARKED ? x + 1 : used;
    return used;
}

/*
 * A terminal that does not join emoji shows each part by itself. Where that would run over the
 * border, only the first is sent.
 */
static size_t size_that_fits(const char *text, size_t size, int room)
{
    uint32_t code = 0;
    for (size_t at = 0, used = 1; at < size && used > 0; at += used) {
        used = vt_utf8_decode(text + at, size - at, &code);
        room -= vt_code_width(code);
    }
    return room >= 0 ? size : vt_utf8_decode(text, size, &code);
}

static void put_character(struct pen *pen, const struct vt_row *row, const struct vt_cell *cell,
                          int room)
{
    char text[VT_CLUSTER_MAX + 1];
    size_t size = vt_row_cell_text(row, cell, text);
    if (cell->content & VT_CELL_CLUSTER)
        size = size_that_fits(text, size, room);
    pen_put(pen, text, size, vt_cell_width(cell));
}

static void put_cells(const struct canvas *canvas, const struct tty *tty, struct pen *pen,
                      struct canvas_row row, int width)
{
    const int used = columns_in_use(canvas, row, width);
    const bool has_border = canvas->area.x + width < tty->columns;
    for (int x = 0; x < used; x = pen->x - canvas->area.x) {
        struct vt_cell cell = row.cells ? vt_row_cell(row.cells, x) : VT_CELL_BLANK;
        int taken = vt_cell_width(&cell);
        pen_set_link(pen, cell.style.link ? vt_row_link(row.cells, &cell.style) : NULL);
        cell.style.foreground =
            shown_color(canvas, cell.style.foreground, canvas->ground.foreground);
        cell.style.background =
            shown_color(canvas, cell.style.background, canvas->ground.background);
        cell.style.attributes ^= canvas->reversed ? VT_REVERSE : 0;
        if (row.marks && row.marks[x] != CANVAS_UNMARKED)
            cell.style = highlight(tty, row.marks[x]);
        pen_set_style(pen, cell.style);

        if (cell.content < 0x80)
            pen_put(pen, &(char){(char)cell.content}, 1, 1);
        else if (taken == 0 || x + taken > width)
            pen_put(pen, " ", 1, 1);
        else
            put_character(pen, row.cells, &cell, has_border ? width - x : VT_COLUMNS_MAX);
    }
}

static void paint(struct canvas *canvas, struct tty *tty, int y, struct canvas_row row)
{
    const size_t start = tty->frame.length;
    const int end = right_end(canvas, tty, y);
    const size_t label_size = row.label ? strlen(row.label) : 0;
    const int label_x = LARGER(end - chrome_width(row.label, label_size), canvas->area.x);
    struct pen pen = pen_start(&tty->abilities, &tty->frame, canvas->area.x, canvas->area.y + y);
    put_cells(canvas, tty, &pen, row, label_x - canvas->area.x);
    if (row.label) {
        pen_finish(&pen);
        pen_put_spaces(&pen, label_x);
        pen_set_style(&pen, tty->looks[TONE_MARKED]);
        pen_put_text(&pen, row.label, label_size, end);
    }
    pen_erase(&pen, end, end == tty->columns);
    keep_if_new(canvas, tty, y, start);
}

void canvas_paint_row(struct canvas *canvas, struct tty *tty, int y, struct canvas_row row)
{
    canvas->plain = false;
    paint(canvas, tty, y, row);
}

void canvas_paint_notice(struct canvas *canvas, struct tty *tty, int y, const char *text,
                         size_t size)
{
    const size_t start = tty->frame.length;
    struct pen pen = pen_start(&tty->abilities, &tty->frame, canvas->area.x, canvas->area.y + y);
    pen_set_style(&pen, tty->looks[TONE_MARKED]);
    pen_put_text(&pen, text, size, right_end(canvas, tty, y));
    pen_put_spaces(&pen, right_end(canvas, tty, y));
    pen_finish(&pen);
    canvas->plain = false;
    keep_if_new(canvas, tty, y, start);
}

/* A terminal scrolls only whole lines. */
static bool can_scroll(const struct canvas *canvas, const struct tty *tty,
                       const struct vt_screen *screen)
{
    char *const *strings = tty->abilities.strings;
    return canvas->area.width == tty->columns && screen->rows <= canvas->area.height &&
           strings[CAP_REGION] && strings[CAP_SCROLL_UP] && strings[CAP_SCROLL_DOWN];
}

static void scroll_rows(struct canvas *canvas, struct tty *tty, struct vt_scroll scroll)
{
    const struct abilities *abilities = &tty->abilities;
    const int top = canvas->area.y + scroll.top;
    const int bottom = canvas->area.y + scroll.bottom;
    abilities_put_with(abilities, CAP_REGION, top, bottom, &tty->frame);
    abilities_move(abilities, 0, scroll.count > 0 ? bottom : top, &tty->frame);
    for (int i = abs(scroll.count); i > 0; i--)
        abilities_put(abilities, scroll.count > 0 ? CAP_SCROLL_UP : CAP_SCROLL_DOWN, &tty->frame);
    abilities_put_with(abilities, CAP_REGION, 0, tty->rows - 1, &tty->frame);
    forget_rows(canvas, scroll.top, scroll.bottom - scroll.top + 1);
}

void canvas_paint_screen(struct canvas *canvas, struct tty *tty, const struct vt_screen *screen,
                         int top, const struct vt_row *typed)
{
    bool reversed = screen->modes.flags & VT_MODE_REVERSE_VIDEO;
    bool anew = !canvas->plain || top != 0 || reversed != canvas->reversed ||
                screen->rows != canvas->damage.rows;
    canvas->reversed = reversed;
    canvas->plain = top == 0;
    const int was_typed = canvas->typed_row - 1;
    canvas->typed_row = typed ? screen->cursor_row + 1 : 0;
    struct vt_scroll scroll;
    if (anew)
        vt_damage_reset(&canvas->damage);
    else if (was_typed < 0 && can_scroll(canvas, tty, screen) &&
             vt_damage_take_scroll(&canvas->damage, screen, &scroll))
        scroll_rows(canvas, tty, scroll);
    for (int y = 0; y < canvas->area.height; y++) {
        bool exists = top + y < screen->rows;
        const struct vt_row *cells = exists ? screen->lines[top + y] : NULL;
        const bool is_typed = typed && top + y == screen->cursor_row;
        const bool has_changed =
            exists ? vt_damage_take_row(&canvas->damage, screen, top + y) : anew;
        if (has_changed || is_typed || top + y == was_typed)
            paint(canvas, tty, y, (struct canvas_row){.cells = is_typed ? typed : cells});
    }
}
