#include "core/vt/row_codec.h"
#include "core/vt/row_edit.h"
#include "core/vt/row_format.h"
#include "core/vt/unicode.h"

struct span {
    const char *data;
    size_t size;
};

struct decoder {
    struct vt_row *row;
    int columns;
    const uint8_t *next;
    const uint8_t *end;
    struct vt_style style;
    struct span link; /* the address in force; resolved into `style` when a cell needs it */
    int link_count;
    struct span links[VT_ROW_LINKS_MAX];
};

static const uint8_t *take(struct decoder *decoder, size_t size)
{
    if ((size_t)(decoder->end - decoder->next) < size)
        return NULL;
    decoder->next += size;
    return decoder->next - size;
}

static bool take_byte(struct decoder *decoder, uint8_t *value)
{
    const uint8_t *byte = take(decoder, 1);
    if (byte)
        *value = *byte;
    return byte != NULL;
}

static bool take_color(struct decoder *decoder, int change, uint32_t *color)
{
    const uint8_t *bytes = NULL;
    switch (change & 3) {
    case VT_CHANGE_DEFAULT:
        *color = VT_COLOR_DEFAULT;
        return true;
    case VT_CHANGE_PALETTE:
        bytes = take(decoder, 1);
        if (bytes)
            *color = VT_COLOR_PALETTE | bytes[0];
        return bytes != NULL;
    case VT_CHANGE_RGB:
        bytes = take(decoder, 3);
        if (bytes)
            *color = (uint32_t)(VT_COLOR_RGB | bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
        return bytes != NULL;
    default:
        return true;
    }
}

static bool take_style(struct decoder *decoder)
{
    struct vt_style *style = &decoder->style;
    uint8_t fields = 0;
    return take_byte(decoder, &fields) &&
           take_color(decoder, fields >> VT_FIELD_FOREGROUND_SHIFT, &style->foreground) &&
           take_color(decoder, fields >> VT_FIELD_BACKGROUND_SHIFT, &style->background) &&
           take_color(decoder, fields >> VT_FIELD_UNDERLINE_COLOR_SHIFT, &style->underline_color) &&
           (!(fields & VT_FIELD_ATTRIBUTES) || take_byte(decoder, &style->attributes)) &&
           (!(fields & VT_FIELD_UNDERLINE) || take_byte(decoder, &style->underline)) &&
           style->underline <= VT_UNDERLINE_DASHED;
}

static void set_link(struct decoder *decoder, struct span link)
{
    decoder->link = link;
    decoder->style.link = 0;
}

static bool take_new_link(struct decoder *decoder)
{
    const uint8_t *header = take(decoder, 2);
    size_t size = header ? (size_t)(header[0] | header[1] << 8) : 0;
    const uint8_t *address = take(decoder, size);
    if (!address || size == 0 || size > VT_LINK_MAX || decoder->link_count == VT_ROW_LINKS_MAX)
        return false;
    for (size_t i = 0; i < size; i++) {
        if (address[i] <= ' ' || address[i] > '~')
            return false;
    }
    decoder->links[decoder->link_count] = (struct span){(const char *)address, size};
    set_link(decoder, decoder->links[decoder->link_count++]);
    return true;
}

static bool take_earlier_link(struct decoder *decoder)
{
    uint8_t index = 0;
    if (!take_byte(decoder, &index) || index >= decoder->link_count)
        return false;
    set_link(decoder, decoder->links[index]);
    return true;
}

/* A cell that does not fit ends the row, so that no later one slips into its place. */
static bool put(struct decoder *decoder, uint32_t code, int width)
{
    struct vt_row *row = decoder->row;
    if (row->length + width > decoder->columns) {
        decoder->next = decoder->end;
        return false;
    }
    if (decoder->link.size > 0) {
        decoder->style.link = vt_row_add_link(row, decoder->link.data, decoder->link.size);
        decoder->link.size = 0;
    }
    if (row->length + width > row->capacity)
        vt_row_reserve(row, decoder->columns);
    row->cells[row->length++] =
        (struct vt_cell){width == 2 ? code | VT_CELL_WIDE : code, decoder->style};
    if (width == 2)
        row->cells[row->length++] = (struct vt_cell){VT_CELL_TAIL, decoder->style};
    return true;
}

static bool take_spaces(struct decoder *decoder)
{
    uint8_t count = 0;
    if (!take_byte(decoder, &count))
        return false;
    while (count > 0 && put(decoder, ' ', 1))
        count--;
    return true;
}

static bool take_cluster(struct decoder *decoder)
{
    uint8_t size = 0;
    const char *text = take_byte(decoder, &size) ? (const char *)take(decoder, size) : NULL;
    if (!text || size == 0)
        return false;
    /* A guest with other Unicode tables may join more than these do; the rest is left out. */
    int width = 0;
    size_t joined = vt_cluster_next(text, size, &width);
    struct vt_row *row = decoder->row;
    int column = row->length;
    if (!put(decoder, VT_REPLACEMENT, width > 0 ? width : 1))
        return true;
    if (width > 0 && !vt_row_set_cluster(row, column, text, joined)) {
        vt_row_split(row, column + 1);
        row->cells[column].content = VT_REPLACEMENT;
    }
    decoder->style.link = row->cells[column].style.link;
    return true;
}

static bool take_character(struct decoder *decoder)
{
    uint32_t code = 0;
    size_t size =
        vt_utf8_decode((const char *)decoder->next, (size_t)(decoder->end - decoder->next), &code);
    if (size == 0)
        return false;
    decoder->next += size;
    int width = vt_code_width(code);
    put(decoder, width > 0 ? code : VT_REPLACEMENT, width > 0 ? width : 1);
    return true;
}

static bool take_op(struct decoder *decoder)
{
    switch (*decoder->next++) {
    case VT_OP_STYLE:
        return take_style(decoder);
    case VT_OP_CLUSTER:
        return take_cluster(decoder);
    case VT_OP_SPACES:
        return take_spaces(decoder);
    case VT_OP_LINK_NEW:
        return take_new_link(decoder);
    case VT_OP_LINK_AGAIN:
        return take_earlier_link(decoder);
    case VT_OP_LINK_END:
        set_link(decoder, (struct span){0});
        return true;
    default:
        return false;
    }
}

bool vt_row_decode(struct vt_row *row, const void *data, size_t size, int columns)
{
    vt_row_clear(row);
    if (size == 0)
        return true;
    struct decoder decoder = {.row = row, .columns = columns, .next = data};
    decoder.end = decoder.next + size;
    row->wrapped = *decoder.next == VT_OP_WRAPPED;
    decoder.next += row->wrapped;
    bool valid = true;
    while (valid && decoder.next < decoder.end) {
        uint8_t byte = *decoder.next;
        if (byte < ' ') {
            valid = take_op(&decoder);
        } else if (byte <= '~') {
            decoder.next++;
            put(&decoder, byte, 1);
        } else {
            valid = take_character(&decoder);
        }
    }
    return valid;
}
