#include "core/vt/row_codec.h"
#include "core/vt/row_format.h"
#include "core/vt/unicode.h"

enum {
    STYLE_BYTES_MAX = 2 + 3 * 3 + 2 + 2, /* with a link's end or repetition */
    CELL_BYTES_MAX = STYLE_BYTES_MAX + VT_UTF8_MAX,
    SPACES_MIN = 8,
    SPACES_MAX = 255,
};

/* Writes go through a bare pointer, into room that was reserved for the whole row. */
struct encoder {
    const struct vt_row *row;
    struct buf *bytes;
    int link_count;
    uint16_t links[VT_ROW_LINKS_MAX];
};

static uint8_t *reserve(struct encoder *encoder, size_t extra)
{
    struct buf *bytes = encoder->bytes;
    return buf_reserve(bytes, extra + (size_t)encoder->row->length * CELL_BYTES_MAX);
}

static void commit(struct encoder *encoder, const uint8_t *out)
{
    struct buf *bytes = encoder->bytes;
    buf_commit(bytes, (size_t)(out - bytes->data) - bytes->length);
}

static uint8_t *put_color(uint8_t *out, uint32_t from, uint32_t to, uint8_t *fields, int shift)
{
    if (from == to)
        return out;
    enum vt_color_change change = VT_CHANGE_DEFAULT;
    if (vt_color_is_rgb(to)) {
        change = VT_CHANGE_RGB;
        *out++ = (uint8_t)(to >> 16);
        *out++ = (uint8_t)(to >> 8);
        *out++ = (uint8_t)to;
    } else if (to != VT_COLOR_DEFAULT) {
        change = VT_CHANGE_PALETTE;
        *out++ = (uint8_t)to;
    }
    *fields |= (uint8_t)(change << shift);
    return out;
}

static uint8_t *put_style(uint8_t *start, const struct vt_style *from, const struct vt_style *to)
{
    uint8_t fields = 0;
    uint8_t *out = start + 2;
    out = put_color(out, from->foreground, to->foreground, &fields, VT_FIELD_FOREGROUND_SHIFT);
    out = put_color(out, from->background, to->background, &fields, VT_FIELD_BACKGROUND_SHIFT);
    out = put_color(out, from->underline_color, to->underline_color, &fields,
                    VT_FIELD_UNDERLINE_COLOR_SHIFT);
    if (from->attributes != to->attributes) {
        fields |= VT_FIELD_ATTRIBUTES;
        *out++ = to->attributes;
    }
    if ((from->underline ^ to->underline) & ~VT_PROTECTED) {
        fields |= VT_FIELD_UNDERLINE;
        *out++ = to->underline & (uint8_t)~VT_PROTECTED;
    }
    start[0] = VT_OP_STYLE;
    start[1] = fields;
    return fields ? out : start;
}

static uint8_t *put_link(struct encoder *encoder, uint8_t *out, const struct vt_style *style)
{
    if (style->link == 0) {
        *out++ = VT_OP_LINK_END;
        return out;
    }
    for (int i = 0; i < encoder->link_count; i++) {
        if (encoder->links[i] == style->link) {
            *out++ = VT_OP_LINK_AGAIN;
            *out++ = (uint8_t)i;
            return out;
        }
    }
    encoder->links[encoder->link_count++] = style->link;
    const char *address = vt_row_link(encoder->row, style);
    size_t size = strlen(address);
    commit(encoder, out);
    out = reserve(encoder, 3 + size);
    *out++ = VT_OP_LINK_NEW;
    *out++ = (uint8_t)size;
    *out++ = (uint8_t)(size >> 8);
    return mempcpy(out, address, size);
}

static uint8_t *put_cluster(struct encoder *encoder, uint8_t *out, const struct vt_cell *cell)
{
    commit(encoder, out);
    out = reserve(encoder, 2 + VT_CLUSTER_MAX + 1);
    size_t size = vt_row_cell_text(encoder->row, cell, (char *)out + 2);
    out[0] = VT_OP_CLUSTER;
    out[1] = (uint8_t)size;
    return out + 2 + size;
}

static uint8_t *put_other(struct encoder *encoder, uint8_t *out, const struct vt_cell *cell)
{
    if (cell->content & VT_CELL_CLUSTER)
        return put_cluster(encoder, out, cell);
    uint32_t code = cell->content & VT_CELL_VALUE;
    if (code < 0x800 || code > 0xffff)
        return out + vt_utf8_encode(code, (char *)out);
    out[0] = (uint8_t)(0xe0 | code >> 12);
    out[1] = (uint8_t)(0x80 | (code >> 6 & 0x3f));
    out[2] = (uint8_t)(0x80 | (code & 0x3f));
    return out + 3;
}

/* Counts the spaces from `cell` on that share its style, if there may be enough to be worth it. */
static int count_spaces(const struct vt_cell *cell, const struct vt_cell *end)
{
    if (end - cell < SPACES_MIN || cell[SPACES_MIN - 1].content != ' ')
        return 0;
    int count = 1;
    while (count < SPACES_MAX && cell + count < end &&
           memcmp(cell + count, cell, sizeof(*cell)) == 0) {
        count++;
    }
    return count;
}

static int encoded_length(const struct vt_row *row)
{
    const struct vt_cell blank = VT_CELL_BLANK;
    int length = row->length;
    while (!row->wrapped && length > 0 &&
           memcmp(&row->cells[length - 1], &blank, sizeof(blank)) == 0) {
        length--;
    }
    return length;
}

static uint8_t *put_cells(struct encoder *encoder, uint8_t *out, const struct vt_cell *cell,
                          const struct vt_cell *end)
{
    static const struct vt_style plain = {0};
    const struct vt_style *style = &plain;
    while (cell < end) {
        if (!vt_style_equal(&cell->style, style)) {
            out = put_style(out, style, &cell->style);
            if (cell->style.link != style->link)
                out = put_link(encoder, out, &cell->style);
            style = &cell->style;
        }
        uint32_t content = cell->content;
        int spaces = 0;
        if (content >= 0x80) {
            out = put_other(encoder, out, cell);
            cell += content & VT_CELL_WIDE ? 2 : 1;
        } else if (content == ' ' && (spaces = count_spaces(cell, end)) >= SPACES_MIN) {
            *out++ = VT_OP_SPACES;
            *out++ = (uint8_t)spaces;
            cell += spaces;
        } else {
            *out++ = (uint8_t)content;
            cell++;
        }
    }
    return out;
}

void vt_row_encode(const struct vt_row *row, struct buf *bytes)
{
    struct encoder encoder; /* not zeroed: `links` is large and this runs for every line */
    encoder.row = row;
    encoder.bytes = bytes;
    encoder.link_count = 0;
    uint8_t *out = reserve(&encoder, 1);
    if (row->wrapped)
        *out++ = VT_OP_WRAPPED;
    int length = encoded_length(row);
    if (length > 0)
        out = put_cells(&encoder, out, row->cells, row->cells + length);
    commit(&encoder, out);
}
