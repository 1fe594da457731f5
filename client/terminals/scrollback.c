#include "client/terminals/terminal_internal.h"
#include "core/vt/row_codec.h"

enum { READ_AHEAD_LINES = 200, LINE_OVERHEAD = 8, REPLIES_MAX = 64 * 1024 };

struct scrollback {
    struct terminal *terminal;
    struct scrollback_range range;
    uint64_t numbering;
    uint64_t wanted; /* the oldest line that was asked for */
    bool asking;
    bool renumbered;
    int replies;

    /* The encodings, the last line first, and where each ends. */
    struct buf bytes;
    size_t *ends;
    size_t capacity;

    struct vt_row row;
    uint64_t row_number;
};

static void prepend_encoded(struct scrollback *scrollback)
{
    size_t index = scrollback->range.end - scrollback->range.loaded--;
    scrollback->ends = mem_grow(scrollback->ends, &scrollback->capacity, index + 1, sizeof(size_t));
    scrollback->ends[index] = scrollback->bytes.length;
}

struct scrollback *scrollback_open(struct terminal *terminal)
{
    const struct vt_screen *screen = &terminal->screen;
    struct scrollback *scrollback = MEM_NEW(struct scrollback);
    uint64_t end = screen->history_end + (uint64_t)screen->rows;
    *scrollback = (struct scrollback){
        .terminal = terminal,
        .range = {screen->history_first, end, screen->history_end, end, screen->columns},
        .numbering = screen->numbering,
        .wanted = end,
        .row_number = UINT64_MAX,
    };
    for (int y = screen->rows - 1; y >= 0; y--) {
        vt_row_encode(screen->lines[y], &scrollback->bytes);
        prepend_encoded(scrollback);
    }
    terminal->scrollback = scrollback;
    return scrollback;
}

void scrollback_close(struct scrollback *scrollback)
{
    if (!scrollback)
        return;
    scrollback->terminal->scrollback = NULL;
    buf_free(&scrollback->bytes);
    free(scrollback->ends);
    vt_row_free(&scrollback->row);
    free(scrollback);
}

struct scrollback_range scrollback_range(const struct scrollback *scrollback)
{
    return scrollback->range;
}

bool scrollback_is_stale(const struct scrollback *scrollback)
{
    return scrollback->renumbered ||
           scrollback->numbering != scrollback->terminal->screen.numbering;
}

void scrollback_ask_again(struct scrollback *scrollback)
{
    uint64_t first = LARGER(scrollback->wanted, scrollback->range.first);
    scrollback->asking = first < scrollback->range.loaded && !scrollback_is_stale(scrollback);
    if (!scrollback->asking)
        return;
    struct buf message = {0};
    pack_number(&message, TERM_HISTORY);
    pack_number(&message, scrollback->numbering);
    pack_number(&message, first);
    pack_number(&message, scrollback->range.loaded);
    terminal_post(scrollback->terminal, &message);
}

static bool is_full(const struct scrollback *scrollback)
{
    uint64_t lines = scrollback->range.end - scrollback->range.loaded;
    return scrollback->bytes.length + lines * LINE_OVERHEAD > VT_HISTORY_BYTES_MAX;
}

/* They come oldest first, and are kept the other way round. */
static void take_lines(struct scrollback *scrollback, struct unpack *in, size_t count)
{
    struct unpack *places = mem_alloc(count, sizeof(*places));
    for (size_t i = 0; i < count; i++)
        places[i].at = unpack_bytes(in, &places[i].left);
    for (size_t i = count; i > 0 && !in->failed; i--) {
        buf_append(&scrollback->bytes, places[i - 1].at, places[i - 1].left);
        prepend_encoded(scrollback);
    }
    free(places);
}

bool scrollback_receive(struct scrollback *scrollback, struct unpack *in)
{
    struct scrollback_range *range = &scrollback->range;
    uint64_t numbering = unpack_number(in);
    uint64_t oldest = unpack_number(in);
    uint64_t first = unpack_number(in);
    uint64_t count = unpack_at_most(in, SMALLER(in->left, TERM_LINES_BYTES));
    /* It may answer a picture that was closed since. */
    if (in->failed || !scrollback->asking || first > range->loaded ||
        range->loaded - first != count)
        return !in->failed;
    if (numbering != scrollback->numbering) {
        scrollback->renumbered = numbering > scrollback->numbering;
        return true;
    }
    if (count > 0)
        take_lines(scrollback, in, count);
    range->first = SMALLER(LARGER(range->first, oldest), range->loaded);
    if (count == 0 || is_full(scrollback) || ++scrollback->replies == REPLIES_MAX)
        range->first = range->loaded;
    scrollback_ask_again(scrollback);
    return !in->failed;
}

const struct vt_row *scrollback_line(struct scrollback *scrollback, uint64_t number)
{
    const struct scrollback_range *range = &scrollback->range;
    if (number < range->first || number >= range->end)
        return NULL;
    if (number < range->screen) {
        uint64_t ahead = number - SMALLER(number, READ_AHEAD_LINES);
        if (number < scrollback->wanted)
            scrollback->wanted = ahead;
        if (!scrollback->asking)
            scrollback_ask_again(scrollback);
    }
    if (number < range->loaded)
        return NULL;
    if (number != scrollback->row_number) {
        size_t index = range->end - 1 - number;
        size_t start = index > 0 ? scrollback->ends[index - 1] : 0;
        vt_row_decode(&scrollback->row, scrollback->bytes.data + start,
                      scrollback->ends[index] - start, range->columns);
        scrollback->row_number = number;
    }
    return &scrollback->row;
}

void scrollback_append_text(struct scrollback *scrollback, uint64_t first, struct buf *text)
{
    size_t end = text->length;
    for (uint64_t number = first; number < scrollback_range(scrollback).end; number++) {
        const struct vt_row *row = scrollback_line(scrollback, number);
        const int length = vt_row_text_length(row);
        vt_row_append_text(row, 0, length, text);
        buf_append_byte(text, '\n');
        if (length > 0)
            end = text->length;
    }
    buf_truncate(text, end);
}
