/* Reading and comparing screens, for unit tests and fuzz targets. */
#pragma once

#include "core/base/text.h"
#include "core/vt/screen.h"
#include "core/vt/unicode.h"

static inline bool screens_cells_equal(const struct vt_row *a, const struct vt_row *b, int column)
{
    struct vt_cell cells[2] = {vt_row_cell(a, column), vt_row_cell(b, column)};
    char texts[2][VT_CLUSTER_MAX + 1];
    vt_row_cell_text(a, &cells[0], texts[0]);
    vt_row_cell_text(b, &cells[1], texts[1]);
    bool same_link = text_equals(vt_row_link(a, &cells[0].style), vt_row_link(b, &cells[1].style));
    cells[0].style.link = cells[1].style.link = 0;
    cells[0].style.underline &= (uint8_t)~VT_PROTECTED;
    cells[1].style.underline &= (uint8_t)~VT_PROTECTED;
    return same_link && strcmp(texts[0], texts[1]) == 0 &&
           vt_cell_width(&cells[0]) == vt_cell_width(&cells[1]) &&
           vt_style_equal(&cells[0].style, &cells[1].style);
}

static inline bool screens_equal(const struct vt_screen *a, const struct vt_screen *b)
{
    bool equal = a->columns == b->columns && a->rows == b->rows &&
                 a->cursor_column == b->cursor_column && a->cursor_row == b->cursor_row &&
                 a->cursor_shape == b->cursor_shape && a->modes.flags == b->modes.flags &&
                 a->modes.kitty == b->modes.kitty && a->history_first == b->history_first &&
                 a->history_end == b->history_end && a->title.text.length == b->title.text.length;
    for (int y = 0; equal && y < a->rows; y++) {
        equal = a->lines[y]->wrapped == b->lines[y]->wrapped;
        for (int x = 0; equal && x < LARGER(a->lines[y]->length, b->lines[y]->length); x++)
            equal = screens_cells_equal(a->lines[y], b->lines[y], x);
    }
    return equal;
}

/* Each cell is one printable cluster of the width that it claims, and each wide one has a tail. */
static inline bool screens_row_is_sound(const struct vt_row *row, int columns)
{
    int x = 0;
    while (x < row->length) {
        char text[VT_CLUSTER_MAX + 1];
        size_t size = vt_row_cell_text(row, &row->cells[x], text);
        int width = 0;
        const char *link = vt_row_link(row, &row->cells[x].style);
        if (vt_cluster_next(text, size, &width) != size || width == 0 ||
            width != vt_cell_width(&row->cells[x]) || x + width > row->length ||
            (width == 2 && vt_cell_width(&row->cells[x + 1]) != 0) ||
            (link && !text_is_printable(link, strlen(link))))
            return false;
        x += width;
    }
    return x <= columns;
}

static inline bool screens_is_sound(const struct vt_screen *screen)
{
    bool sound = screen->cursor_column >= 0 && screen->cursor_column < screen->columns &&
                 screen->cursor_row >= 0 && screen->cursor_row < screen->rows &&
                 screen->history_first <= screen->history_end;
    for (int y = 0; sound && y < screen->rows; y++)
        sound = screens_row_is_sound(screen->lines[y], screen->columns);
    return sound;
}
