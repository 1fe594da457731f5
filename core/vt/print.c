#include "core/vt/print.h"

#include "core/vt/cursor.h"
#include "core/vt/edit.h"
#include "core/vt/row_edit.h"
#include "core/vt/unicode.h"

/* DEC special graphics, from '_' to '~'. */
static const uint16_t LINE_DRAWING[] = {
    0x0020, 0x25c6, 0x2592, 0x2409, 0x240c, 0x240d, 0x240a, 0x00b0, 0x00b1, 0x2424, 0x240b,
    0x2518, 0x2510, 0x250c, 0x2514, 0x253c, 0x23ba, 0x23bb, 0x2500, 0x23bc, 0x23bd, 0x251c,
    0x2524, 0x2534, 0x252c, 0x2502, 0x2264, 0x2265, 0x03c0, 0x2260, 0x00a3, 0x00b7,
};

/* Wraps if `width` columns do not fit. False if they do not and wrapping is off. */
static bool make_room(struct vt *vt, int width)
{
    if (vt->cursor.x + width <= vt_line_end(vt))
        return true;
    if (!vt_has_mode(vt, VT_MODE_AUTOWRAP)) {
        vt->cursor.x = vt_column(vt);
        return width == 1;
    }
    if (!vt_has_side_margins(vt)) {
        struct vt_row *row = vt_change_row(vt, vt->cursor.y);
        vt_row_extend(row, vt->cursor.x);
        row->wrapped = true;
    }
    vt_cursor_wrap(vt);
    return true;
}

/* Readies the cursor's row for overwriting from the cursor on, and gives the style to write. */
static struct vt_row *begin_run(struct vt *vt, struct vt_style *style)
{
    struct vt_row *row = vt_change_row(vt, vt->cursor.y);
    if (row->capacity < vt->screen.columns)
        vt_row_reserve(row, vt->screen.columns);
    if (row->length < vt->cursor.x)
        vt_row_extend(row, vt->cursor.x);
    else if (row->length > vt->cursor.x)
        vt_row_split(row, vt->cursor.x);
    *style = vt->cursor.pen;
    if (vt->cursor.protects)
        style->underline |= VT_PROTECTED;
    if (vt->link.length > 0)
        style->link = vt_row_add_link(row, (const char *)vt->link.data, vt->link.length);
    return row;
}

static void end_run(struct vt *vt, struct vt_row *row, int x)
{
    if (x >= row->length)
        row->length = x;
    else if (row->cells[x].content & VT_CELL_TAIL)
        row->cells[x].content = ' ';
    if (x < vt_line_end(vt)) {
        vt->cursor.x = x;
        return;
    }
    vt->cursor.at_margin = x < vt->screen.columns;
    vt->cursor.x = vt_has_mode(vt, VT_MODE_AUTOWRAP) ? vt->screen.columns : x - 1;
}

static int put(struct vt_cell *cells, int x, uint32_t code, int width, const struct vt_style *style)
{
    if (width == 1) {
        cells[x] = (struct vt_cell){code, *style};
    } else {
        cells[x] = (struct vt_cell){code | VT_CELL_WIDE, *style};
        cells[x + 1] = (struct vt_cell){VT_CELL_TAIL, *style};
    }
    return x + width;
}

/* Returns the column that it printed at, or -1. */
static int print_cell(struct vt *vt, uint32_t code, int width)
{
    if (!make_room(vt, width))
        return -1;
    if (vt_has_mode(vt, VT_MODE_INSERT))
        vt_edit_insert_cells(vt, width);
    struct vt_style style;
    struct vt_row *row = begin_run(vt, &style);
    int x = vt->cursor.x;
    end_run(vt, row, put(row->cells, x, code, width, &style));
    return x;
}

/* A narrow cell has become a wide cluster: it is printed afresh, in its own style, and may wrap. */
static void widen(struct vt *vt, int x, const char *text, size_t size)
{
    struct vt_row *row = vt_change_row(vt, vt->cursor.y);
    if (x + 1 == vt->screen.columns) {
        if (!vt_has_mode(vt, VT_MODE_AUTOWRAP))
            return;
        row->length = x;
    } else if (vt_has_mode(vt, VT_MODE_INSERT)) {
        vt->cursor.x = x;
        vt_edit_delete_cells(vt, 1);
    }
    vt->cursor.x = x;
    x = print_cell(vt, VT_REPLACEMENT, 2);
    row = vt->screen.lines[vt->cursor.y];
    if (x >= 0 && !vt_row_set_cluster(row, x, text, size)) {
        vt_row_split(row, x + 1);
        row->cells[x].content = VT_REPLACEMENT;
    }
}

/* Adds `code` to the cell before the cursor, if it belongs there. */
static bool join(struct vt *vt, uint32_t code)
{
    const struct vt_row *row = vt->screen.lines[vt->cursor.y];
    int x = vt->cursor.x == vt->screen.columns ? vt_column(vt) : vt->cursor.x - 1;
    if (x < 0 || x >= row->length || (row->cells[x].content & VT_CELL_WIDE))
        return false;
    x -= (row->cells[x].content & VT_CELL_TAIL) != 0;
    char text[VT_CLUSTER_MAX + 1];
    size_t size = vt_row_cell_text(row, &row->cells[x], text);
    int width = vt_cell_width(&row->cells[x]);
    int joined = vt_cluster_join(text, size, width, code);
    if (joined == 0)
        return false;
    size += vt_utf8_encode(code, text + size);
    if (joined > width) {
        struct vt_style pen = vt->cursor.pen;
        vt->cursor.pen = row->cells[x].style;
        vt->cursor.pen.link = 0;
        widen(vt, x, text, size);
        vt->cursor.pen = pen;
    } else {
        vt_row_set_cluster(vt_change_row(vt, vt->cursor.y), x, text, size);
    }
    return true;
}

static void print_code(struct vt *vt, uint32_t code)
{
    int width = vt_code_width(code);
    if (width < 0 || (vt_code_may_join(code) && join(vt, code)) || width == 0) {
        vt->last_printed = 0;
        return;
    }
    print_cell(vt, code, width);
    vt->last_printed = code;
}

/* Prints the characters that need no more than a store each, and returns how many there were. */
static size_t print_run(struct vt *vt, const uint32_t *codes, size_t count)
{
    int columns = vt_line_end(vt);
    int x = vt->cursor.x;
    struct vt_style style = {0};
    struct vt_row *row = NULL;
    size_t done = 0;
    for (; done < count; done++) {
        int width = vt_code_simple_width(codes[done]);
        if (width == 0 || x + width > columns)
            break;
        row = row ? row : begin_run(vt, &style);
        x = put(row->cells, x, codes[done], width, &style);
    }
    if (row) {
        end_run(vt, row, x);
        vt->last_printed = codes[done - 1];
    }
    return done;
}

void vt_print_codes(struct vt *vt, const uint32_t *codes, size_t count)
{
    size_t done = 0;
    while (done < count) {
        if (!vt_has_mode(vt, VT_MODE_INSERT))
            done += print_run(vt, codes + done, count - done);
        if (done < count)
            print_code(vt, codes[done++]);
    }
}

static uint32_t translate(enum vt_charset charset, uint8_t byte)
{
    if (charset == VT_LINE_DRAWING && byte >= '_')
        return LINE_DRAWING[byte - '_'];
    return charset == VT_BRITISH && byte == '#' ? LINE_DRAWING['}' - '_'] : byte;
}

size_t vt_print_ascii(struct vt *vt, const uint8_t *text, size_t size)
{
    const int shift = vt->cursor.single_shift;
    const enum vt_charset charset = vt->cursor.charsets[shift ? shift : vt->cursor.charset];
    if (charset != VT_ASCII || shift || vt_has_mode(vt, VT_MODE_INSERT)) {
        vt->cursor.single_shift = 0;
        print_code(vt, translate(charset, *text));
        return 1;
    }
    make_room(vt, 1);
    struct vt_style style;
    struct vt_row *row = begin_run(vt, &style);
    const struct vt_style constant =
        style; /* its address never escapes, so it stays in registers */
    struct vt_cell *cells = row->cells + vt->cursor.x;
    size_t room = SMALLER(size, (size_t)(vt_line_end(vt) - vt->cursor.x));
    size_t done = 0;
    for (; done < room && text[done] >= ' ' && text[done] <= '~'; done++) {
        cells[done].content = text[done];
        cells[done].style = constant;
    }
    end_run(vt, row, vt->cursor.x + (int)done);
    vt->last_printed = text[done - 1];
    return done;
}

void vt_print_repeat(struct vt *vt, int count)
{
    uint32_t code = vt->last_printed;
    if (code == 0)
        return;
    int width = vt_code_width(code);
    for (count = SMALLER(count, vt->screen.columns * vt->screen.rows); count > 0; count--)
        print_cell(vt, code, width);
}
