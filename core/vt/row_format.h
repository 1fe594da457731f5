/* The control bytes of an encoded row. Daemons outlive clients: add to this, never change it. */
#pragma once

enum vt_row_op {
    VT_OP_WRAPPED = 1, /* only as the first byte */
    VT_OP_STYLE,       /* a byte of enum vt_style_field, then each field that it names */
    VT_OP_CLUSTER,     /* a size byte and that much UTF-8, for one cell */
    VT_OP_SPACES,      /* a count byte */
    VT_OP_LINK_NEW,    /* a 16-bit size, low byte first, and the address */
    VT_OP_LINK_AGAIN,  /* a byte that counts the row's earlier addresses from 0 */
    VT_OP_LINK_END,
};

/* Each colour takes two bits: enum vt_color_change, shifted by this much. */
enum vt_style_field {
    VT_FIELD_FOREGROUND_SHIFT = 0,
    VT_FIELD_BACKGROUND_SHIFT = 2,
    VT_FIELD_UNDERLINE_COLOR_SHIFT = 4,
    VT_FIELD_ATTRIBUTES = 1 << 6,
    VT_FIELD_UNDERLINE = 1 << 7,
};

enum vt_color_change {
    VT_CHANGE_NONE,
    VT_CHANGE_DEFAULT,
    VT_CHANGE_PALETTE, /* one byte follows */
    VT_CHANGE_RGB,     /* three follow */
};
