#include "core/term/typed_line.h"

#include "core/vt/row_edit.h"
#include "core/vt/unicode.h"

enum {
    GAP = 3, /* blanks that part the typed text from whatever else is in the row */
    BOX_FIRST = 0x2500,
    BOX_LAST = 0x259f,
    DARK_GREY = 8,
    GREYS_FIRST = 236,
    GREYS_LAST = 248,
};

static void copy_row(struct typed_line *line, const struct vt_row *row, int columns)
{
    vt_row_clear(&line->row);
    vt_row_reserve(&line->row, columns);
    for (int x = 0; x < row->length; x += LARGER(vt_cell_width(&row->cells[x]), 1))
        vt_row_append_cell(&line->row, row, x);
    vt_row_extend(&line->row, columns);
}

void typed_line_take(struct typed_line *line, const struct vt_screen *screen)
{
    copy_row(line, screen->lines[screen->cursor_row], screen->columns);
    line->x = screen->cursor_column;
    line->y = screen->cursor_row;
}

void typed_line_copy(struct typed_line *line, const struct typed_line *from)
{
    copy_row(line, &from->row, from->row.length);
    line->x = from->x;
    line->y = from->y;
}

bool typed_line_starts_alike(const struct typed_line *a, const struct typed_line *b, int end)
{
    for (int x = 0; x < end; x++) {
        const uint32_t one = vt_row_cell(&a->row, x).content;
        const uint32_t other = vt_row_cell(&b->row, x).content;
        if (one != other && !(one & other & VT_CELL_CLUSTER))
            return false;
    }
    return true;
}

static bool is_grey(uint32_t color)
{
    const int red = (int)(color >> 16 & 0xff);
    const int green = (int)(color >> 8 & 0xff);
    const int blue = (int)(color & 0xff);
    if (vt_color_is_rgb(color))
        return green > 0x30 && green < 0xb0 && abs(red - green) < 0x18 && abs(blue - green) < 0x28;
    return color != VT_COLOR_DEFAULT &&
           (blue == DARK_GREY || (blue >= GREYS_FIRST && blue <= GREYS_LAST));
}

bool typed_line_is_faint(const struct vt_cell *cell)
{
    return cell->style.attributes & VT_DIM || is_grey(cell->style.foreground);
}

static bool is_border(const struct vt_cell *cell)
{
    return cell->content >= BOX_FIRST && cell->content <= BOX_LAST;
}

/* Where the text that follows the cursor ends. */
static int text_end(const struct typed_line *line)
{
    const struct vt_cell *cells = line->row.cells;
    int end = line->x;
    for (int x = end; x < line->row.length && x - end < GAP && !is_border(&cells[x]); x++)
        end = cells[x].content == ' ' ? end : x + 1;
    return end;
}

/* Some programs hide the real cursor and draw a cell in reverse. Returns whether this one does. */
static bool lift_drawn_cursor(struct typed_line *line, struct vt_style typed, struct vt_style *look)
{
    struct vt_cell *cell = &line->row.cells[line->x];
    *look = cell->style;
    if (!(cell->style.attributes & VT_REVERSE) || typed.attributes & VT_REVERSE)
        return false;
    const bool is_last = text_end(line) <= line->x + 1;
    cell->style = is_last ? typed : cell[1].style;
    return true;
}

static bool has_suggestion(const struct typed_line *line, struct vt_style typed)
{
    return typed_line_is_faint(&line->row.cells[line->x]) &&
           !typed_line_is_faint(&(struct vt_cell){.style = typed});
}

static void blank(struct typed_line *line, int start, int end)
{
    for (int x = start; x < end; x++)
        line->row.cells[x] =
            (struct vt_cell){' ', {.background = line->row.cells[x].style.background}};
}

/* A line wraps at the last column or before a border, in ways that differ. */
static bool has_room(const struct typed_line *line, int end, int width)
{
    for (int x = end; x <= end + width; x++) {
        if (x >= line->row.length || line->row.cells[x].content != ' ')
            return false;
    }
    return true;
}

bool typed_line_insert(struct typed_line *line, uint32_t code, struct vt_style style)
{
    const int width = vt_code_simple_width(code);
    struct vt_cell *at = &line->row.cells[line->x];
    struct vt_style cursor;
    const bool is_drawn = lift_drawn_cursor(line, style, &cursor);
    const bool is_suggested = has_suggestion(line, style);
    if (width == 0 || at->content & VT_CELL_TAIL || line->x + width >= line->row.length)
        return false;
    if (is_suggested && at->content != code)
        blank(line, line->x, text_end(line));
    if (!is_suggested || at->content != code) {
        const int end = is_suggested ? line->x : text_end(line);
        if (!is_suggested && !has_room(line, end, width))
            return false;
        memmove(at + width, at, (size_t)(end - line->x) * sizeof(*at));
    }
    vt_row_split(&line->row, line->x + width);
    at[0] = (struct vt_cell){width > 1 ? code | VT_CELL_WIDE : code, style};
    if (width > 1)
        at[1] = (struct vt_cell){VT_CELL_TAIL, style};
    line->x += width;
    if (is_drawn)
        at[width].style = cursor;
    return true;
}

bool typed_line_rub_out(struct typed_line *line, struct vt_style style)
{
    struct vt_cell *at = &line->row.cells[line->x];
    if (line->x == 0 || at->content & VT_CELL_TAIL)
        return false;
    const int width = at[-1].content & VT_CELL_TAIL ? 2 : 1;
    struct vt_style cursor;
    const bool is_drawn = lift_drawn_cursor(line, style, &cursor);
    if (has_suggestion(line, style))
        blank(line, line->x, text_end(line));
    const int end = text_end(line);
    if (end == line->row.length)
        return false;
    memmove(at - width, at, (size_t)(end - line->x) * sizeof(*at));
    blank(line, end - width, end);
    line->x -= width;
    if (is_drawn)
        at[-width].style = cursor;
    return true;
}
