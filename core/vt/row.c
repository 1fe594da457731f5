#include "core/vt/row_edit.h"

#include "core/vt/unicode.h"

enum { STRINGS_SLACK = 512 };

/* Strings that end in NUL, one after another. A reference is an offset plus one. */
struct vt_row_strings {
    struct buf text;
    size_t allowance; /* bytes that may be asked for before the unused strings are swept out */
    int link_count;
    uint16_t links[VT_ROW_LINKS_MAX];
};

static const char *string_at(const struct vt_row_strings *strings, uint32_t reference)
{
    return (const char *)strings->text.data + reference - 1;
}

static struct vt_row_strings *strings_new(void)
{
    struct vt_row_strings *strings = mem_alloc(1, sizeof(*strings));
    strings->allowance = STRINGS_SLACK;
    return strings;
}

static void strings_free(struct vt_row_strings *strings)
{
    if (strings) {
        buf_free(&strings->text);
        free(strings);
    }
}

static uint16_t strings_append(struct vt_row_strings *strings, const char *text, size_t size)
{
    if (strings->text.length + size >= VT_ROW_STRINGS_MAX)
        return 0;
    uint16_t reference = (uint16_t)(strings->text.length + 1);
    buf_append(&strings->text, text, size);
    buf_append(&strings->text, "", 1);
    return reference;
}

static uint16_t strings_find_link(const struct vt_row_strings *strings, const char *address,
                                  size_t size)
{
    size_t end = strings->text.length + 1;
    for (int i = strings->link_count - 1; i >= 0; i--) {
        uint16_t link = strings->links[i];
        const char *known = string_at(strings, link);
        if (link + size < end && known[size] == '\0' && memcmp(known, address, size) == 0)
            return link;
    }
    return 0;
}

static uint16_t strings_append_link(struct vt_row_strings *strings, const char *address,
                                    size_t size)
{
    if (strings->link_count == VT_ROW_LINKS_MAX)
        return 0;
    uint16_t link = strings_append(strings, address, size);
    if (link)
        strings->links[strings->link_count++] = link;
    return link;
}

static void sweep_links(struct vt_row *row, const struct vt_row_strings *old)
{
    uint16_t moved[VT_ROW_LINKS_MAX] = {0};
    int index = 0;
    for (int column = 0; column < row->length; column++) {
        uint16_t *link = &row->cells[column].style.link;
        if (*link == 0)
            continue;
        while (old->links[index] != *link)
            index = (index + 1) % old->link_count;
        if (moved[index] == 0) {
            const char *address = string_at(old, *link);
            moved[index] = strings_append_link(row->strings, address, strlen(address));
        }
        *link = moved[index];
    }
}

/* Keeps only the strings that cells still refer to. They fitted before, so they fit again. */
static void sweep(struct vt_row *row)
{
    struct vt_row_strings *old = row->strings;
    row->strings = strings_new();
    sweep_links(row, old);
    for (int column = 0; column < row->length; column++) {
        uint32_t *content = &row->cells[column].content;
        if (*content & VT_CELL_CLUSTER) {
            const char *text = string_at(old, *content & VT_CELL_VALUE);
            *content = (*content & ~(uint32_t)VT_CELL_VALUE) |
                       strings_append(row->strings, text, strlen(text));
        }
    }
    row->strings->allowance += row->strings->text.length / 2;
    strings_free(old);
}

/* Sweeping in proportion to what is asked for keeps its cost per byte of output constant. */
static void prepare_for(struct vt_row *row, size_t size)
{
    if (!row->strings)
        row->strings = strings_new();
    else if (size >= row->strings->allowance)
        sweep(row);
    else
        row->strings->allowance -= size + 1;
}

static uint16_t add_cluster(struct vt_row *row, const char *text, size_t size)
{
    prepare_for(row, size);
    return strings_append(row->strings, text, size);
}

uint16_t vt_row_add_link(struct vt_row *row, const char *address, size_t size)
{
    uint16_t known = row->strings ? strings_find_link(row->strings, address, size) : 0;
    if (known)
        return known;
    prepare_for(row, size);
    return strings_append_link(row->strings, address, size);
}

bool vt_row_set_cluster(struct vt_row *row, int column, const char *text, size_t size)
{
    uint16_t reference = add_cluster(row, text, size);
    if (reference) {
        uint32_t *content = &row->cells[column].content;
        *content = (*content & VT_CELL_WIDE) | VT_CELL_CLUSTER | reference;
    }
    return reference != 0;
}

void vt_row_free(struct vt_row *row)
{
    free(row->cells);
    strings_free(row->strings);
    *row = (struct vt_row){0};
}

void vt_row_clear(struct vt_row *row)
{
    strings_free(row->strings);
    *row = (struct vt_row){.cells = row->cells, .capacity = row->capacity};
}

void vt_row_reserve(struct vt_row *row, int capacity)
{
    if (capacity > row->capacity) {
        int grown = row->capacity + row->capacity / 2;
        row->capacity = capacity > grown ? capacity : grown;
        row->cells = mem_resize(row->cells, (size_t)row->capacity, sizeof(*row->cells));
    }
}

void vt_row_extend(struct vt_row *row, int length)
{
    vt_row_reserve(row, length);
    while (row->length < length)
        row->cells[row->length++] = VT_CELL_BLANK;
}

void vt_row_split(struct vt_row *row, int column)
{
    if (column < row->length && (row->cells[column].content & VT_CELL_TAIL)) {
        row->cells[column - 1].content = ' ';
        row->cells[column].content = ' ';
    }
}

void vt_row_truncate(struct vt_row *row, int length)
{
    if (length < row->length) {
        vt_row_split(row, length);
        row->length = length;
    }
}

void vt_row_append_cell(struct vt_row *row, const struct vt_row *from, int column)
{
    const struct vt_cell *source = &from->cells[column];
    struct vt_cell cell = *source;
    const char *address = vt_row_link(from, &cell.style);
    cell.style.link = address ? vt_row_add_link(row, address, strlen(address)) : 0;
    if (cell.content & VT_CELL_CLUSTER)
        cell.content = (cell.content & VT_CELL_WIDE) | VT_REPLACEMENT;
    int start = row->length;
    vt_row_reserve(row, start + 2);
    row->cells[row->length++] = cell;
    if (cell.content & VT_CELL_WIDE)
        row->cells[row->length++] = (struct vt_cell){VT_CELL_TAIL, cell.style};
    if (source->content & VT_CELL_CLUSTER) {
        const char *text = string_at(from->strings, source->content & VT_CELL_VALUE);
        if (!vt_row_set_cluster(row, start, text, strlen(text))) {
            vt_row_split(row, start + 1);
            row->cells[start].content = VT_REPLACEMENT;
        }
    }
}

struct vt_cell vt_row_cell(const struct vt_row *row, int column)
{
    return column < row->length ? row->cells[column] : VT_CELL_BLANK;
}

size_t vt_row_cell_text(const struct vt_row *row, const struct vt_cell *cell,
                        char text[VT_CLUSTER_MAX + 1])
{
    size_t size = 0;
    if (cell->content & VT_CELL_CLUSTER) {
        const char *cluster = string_at(row->strings, cell->content & VT_CELL_VALUE);
        size = strlen(cluster);
        memcpy(text, cluster, size + 1);
    } else if (!(cell->content & VT_CELL_TAIL)) {
        size = vt_utf8_encode(cell->content & VT_CELL_VALUE, text);
    }
    text[size] = '\0';
    return size;
}

const char *vt_row_link(const struct vt_row *row, const struct vt_style *style)
{
    return style->link ? string_at(row->strings, style->link) : NULL;
}

void vt_row_append_text(const struct vt_row *row, int start, int end, struct buf *text)
{
    for (int column = start; column < end && column < row->length; column++) {
        char cluster[VT_CLUSTER_MAX + 1];
        size_t size = vt_row_cell_text(row, &row->cells[column], cluster);
        buf_append(text, cluster, size);
    }
}

int vt_row_text_length(const struct vt_row *row)
{
    int length = row->length;
    while (length > 0 && row->cells[length - 1].content == ' ')
        length--;
    return length;
}
