/* One character position of a screen, and how it looks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A colour is VT_COLOR_DEFAULT, VT_COLOR_PALETTE | index, or VT_COLOR_RGB | 0xRRGGBB. */
enum {
    VT_COLOR_DEFAULT = 0,
    VT_COLOR_PALETTE = 1 << 8,
    VT_COLOR_RGB = 1 << 24,
};

enum vt_attribute {
    VT_BOLD = 1 << 0,
    VT_DIM = 1 << 1,
    VT_ITALIC = 1 << 2,
    VT_REVERSE = 1 << 3,
    VT_BLINK = 1 << 4,
    VT_HIDDEN = 1 << 5,
    VT_STRIKE = 1 << 6,
    VT_OVERLINE = 1 << 7,
};

/* Numbered as in SGR 4:n. */
enum vt_underline {
    VT_UNDERLINE_NONE,
    VT_UNDERLINE_SINGLE,
    VT_UNDERLINE_DOUBLE,
    VT_UNDERLINE_CURLY,
    VT_UNDERLINE_DOTTED,
    VT_UNDERLINE_DASHED,
};

/* Beside an underline, and only inside the emulator: a selective erase spares the cell. */
enum { VT_PROTECTED = 1 << 7 };

/* All zero is the default look. There is no padding, so styles compare as bytes. */
struct vt_style {
    uint32_t foreground;
    uint32_t background;
    uint32_t underline_color;
    uint8_t attributes; /* enum vt_attribute */
    uint8_t underline;  /* enum vt_underline */
    uint16_t link;      /* 0, or a reference that only the cell's row can resolve: vt_row_link */
};

enum {
    VT_CELL_VALUE = (1 << 21) - 1, /* a printable code point, or with CLUSTER a row's reference */
    VT_CELL_CLUSTER = 1 << 21,     /* several code points: vt_row_cell_text */
    VT_CELL_WIDE = 1 << 22,        /* two columns; the next cell is its tail */
    VT_CELL_TAIL = 1 << 23,        /* the second column of a wide cell: no text, the same style */
};

struct vt_cell {
    uint32_t content;
    struct vt_style style;
};

#define VT_CELL_BLANK ((struct vt_cell){.content = ' '})

static inline bool vt_color_is_rgb(uint32_t color)
{
    return (color & VT_COLOR_RGB) != 0;
}

static inline bool vt_style_equal(const struct vt_style *a, const struct vt_style *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

/* 1, 2, or 0 for a tail. */
static inline int vt_cell_width(const struct vt_cell *cell)
{
    if (cell->content & VT_CELL_TAIL)
        return 0;
    return cell->content & VT_CELL_WIDE ? 2 : 1;
}
