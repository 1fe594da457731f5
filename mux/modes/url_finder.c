#include "mux/modes/url_finder.h"

#include "core/base/text.h"

/*
 * Many programs break lines themselves, with a margin. A row that is as good as full ends in
 * MAY_GO_ON, and an address that reaches it is listed both joined and as it stands.
 */
enum { MAY_GO_ON = '\r', MARGIN = 2, LINK_MARK = '\001' };

static void append_links(struct buf *text, const struct vt_row *row)
{
    uint16_t last = 0;
    for (int x = 0; x < row->length; x++) {
        const struct vt_style *style = &row->cells[x].style;
        const char *address = style->link != last ? vt_row_link(row, style) : NULL;
        if (address && text->length < VT_CLIPBOARD_MAX)
            buf_printf(text, "%c%s%c", LINK_MARK, address, LINK_MARK);
        last = style->link;
    }
}

void url_finder_add_row(struct buf *text, const struct vt_row *row, int columns)
{
    const int length = row->wrapped ? row->length : vt_row_text_length(row);
    append_links(text, row);
    vt_row_append_text(row, 0, length, text);
    if (!row->wrapped)
        buf_append_byte(text, length >= columns - MARGIN ? MAY_GO_ON : '\n');
}

static bool is_address(const char *text)
{
    return text_starts_with(text, "https://") || text_starts_with(text, "http://");
}

static bool belongs(char character)
{
    return character > ' ' && character < 0x7f && !strchr("<>\"`", character);
}

static bool is_unopened(const char *text, size_t size, char open, char close)
{
    int depth = 0;
    for (size_t i = 0; i < size; i++)
        depth += (text[i] == open) - (text[i] == close);
    return text[size - 1] == close && depth < 0;
}

/* Without what belongs to the sentence around it. */
static void add_trimmed(struct strings *found, const char *text, size_t size)
{
    for (int trimmed = 0; trimmed < 8; trimmed++, size--) {
        if (!strchr(".,;:!?'", text[size - 1]) && !is_unopened(text, size, '(', ')') &&
            !is_unopened(text, size, '[', ']'))
            break;
    }
    if (size > strlen("https://"))
        strings_adopt(found, mem_copy(text, size));
}

/* `text` is at a LINK_MARK. Returns what follows the link. */
static const char *read_link(const char *text, struct strings *found)
{
    const char *end = strchrnul(text + 1, LINK_MARK);
    if (is_address(text + 1))
        strings_adopt(found, mem_copy(text + 1, (size_t)(end - text - 1)));
    return end + (*end != '\0');
}

static const char *read_address(const char *text, struct strings *found)
{
    struct buf address = {0};
    size_t certain = 0;
    while (address.length < VT_LINK_MAX) {
        const char *next = text + 1 + (*text == MAY_GO_ON ? strspn(text + 1, " ") : 0);
        if (belongs(*text))
            buf_append_byte(&address, (uint8_t)*text);
        else if (*text == LINK_MARK)
            next = read_link(text, found);
        else if (*text == MAY_GO_ON && belongs(*next) && !is_address(next))
            certain = certain ? certain : address.length;
        else
            break;
        text = next;
    }
    if (certain > 0)
        add_trimmed(found, buf_text(&address), certain);
    add_trimmed(found, buf_text(&address), address.length);
    buf_free(&address);
    return text;
}

void url_finder_finish(struct buf *text, struct strings *urls)
{
    struct strings found = {0};
    for (const char *at = buf_text(text); *at;) {
        if (*at == LINK_MARK)
            at = read_link(at, &found);
        else
            at = *at == 'h' && is_address(at) ? read_address(at, &found) : at + 1;
    }
    for (size_t i = found.count; i-- > 0 && urls->count < URL_FINDER_MOST;) {
        if (!strings_contain(urls, found.items[i]))
            strings_add(urls, found.items[i]);
    }
    strings_free(&found);
    buf_free(text);
}
