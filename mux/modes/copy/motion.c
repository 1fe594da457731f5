#include "mux/modes/copy/copy_internal.h"

#include <ctype.h>

enum kind { KIND_SPACE, KIND_WORD, KIND_MARK };

static const struct vt_row NOT_HERE_YET = {0};

static const struct vt_row *row_at(const struct copy *copy, uint64_t line)
{
    const struct vt_row *row = scrollback_line(copy->scrollback, line);
    return row ? row : &NOT_HERE_YET;
}

static bool is_tail(const struct copy *copy, struct spot spot)
{
    return vt_row_cell(row_at(copy, spot.line), spot.column).content & VT_CELL_TAIL;
}

/* A row that does not wrap has one more place, for its line break. */
static int last_column(const struct copy *copy, uint64_t line)
{
    const struct vt_row *row = row_at(copy, line);
    return row->wrapped ? LARGER(row->length - 1, 0) : vt_row_text_length(row);
}

/* One character on or back, through the lines that have arrived. False at their end. */
static bool step(const struct copy *copy, struct spot *spot, bool forward)
{
    const struct scrollback_range range = scrollback_range(copy->scrollback);
    do {
        int last = last_column(copy, spot->line);
        if (forward ? spot->column < last : spot->column > 0 && last > 0)
            spot->column = forward ? spot->column + 1 : SMALLER(spot->column, last) - 1;
        else if (forward && spot->line + 1 < range.end)
            *spot = (struct spot){spot->line + 1, 0};
        else if (!forward && spot->line > range.loaded)
            *spot = (struct spot){spot->line - 1, last_column(copy, spot->line - 1)};
        else
            return false;
    } while (is_tail(copy, *spot));
    return true;
}

static enum kind kind_at(const struct copy *copy, struct spot spot, bool big)
{
    uint32_t content = vt_row_cell(row_at(copy, spot.line), spot.column).content;
    if (content == ' ')
        return KIND_SPACE;
    return big || content >= 0x80 || content == '_' || isalnum((int)content) ? KIND_WORD
                                                                             : KIND_MARK;
}

static void skip(const struct copy *copy, struct spot *spot, enum kind kind, bool forward, bool big)
{
    while (kind_at(copy, *spot, big) == kind && step(copy, spot, forward))
        continue;
}

static void to_edge_of_word(const struct copy *copy, struct spot *spot, bool forward, bool big)
{
    const enum kind kind = kind_at(copy, *spot, big);
    struct spot next = *spot;
    while (kind != KIND_SPACE && step(copy, &next, forward) && kind_at(copy, next, big) == kind)
        *spot = next;
}

static void to_next_word(struct copy *copy, bool big)
{
    skip(copy, &copy->cursor, kind_at(copy, copy->cursor, big), true, big);
    skip(copy, &copy->cursor, KIND_SPACE, true, big);
}

static void to_next_edge(struct copy *copy, bool forward, bool big)
{
    step(copy, &copy->cursor, forward);
    skip(copy, &copy->cursor, KIND_SPACE, forward, big);
    to_edge_of_word(copy, &copy->cursor, forward, big);
}

static void past_word(struct copy *copy)
{
    skip(copy, &copy->cursor, KIND_SPACE, true, false);
    to_edge_of_word(copy, &copy->cursor, true, false);
    copy->cursor.column++;
    copy->cursor.column += is_tail(copy, copy->cursor);
}

void motion_find_word(struct copy *copy, struct spot *first, struct spot *last)
{
    *first = *last = copy->cursor;
    to_edge_of_word(copy, first, false, true);
    to_edge_of_word(copy, last, true, true);
}

static void to_line_start(struct copy *copy, bool past_indent)
{
    struct spot *cursor = &copy->cursor;
    while (cursor->line > 0 && row_at(copy, cursor->line - 1)->wrapped)
        cursor->line--;
    cursor->column = 0;
    while (past_indent && cursor->column < last_column(copy, cursor->line) &&
           kind_at(copy, *cursor, true) == KIND_SPACE)
        cursor->column++;
}

static void to_line_end(struct copy *copy, bool on_character)
{
    struct spot *cursor = &copy->cursor;
    while (row_at(copy, cursor->line)->wrapped)
        cursor->line++;
    cursor->column = last_column(copy, cursor->line);
    if (on_character && cursor->column > 0)
        step(copy, cursor, false);
}

static void to_paragraph(struct copy *copy, bool forward)
{
    const struct scrollback_range range = scrollback_range(copy->scrollback);
    uint64_t *line = &copy->cursor.line;
    bool in_text = false;
    while (forward ? *line + 1 < range.end : *line > range.loaded) {
        in_text |= last_column(copy, *line) > 0;
        *line = forward ? *line + 1 : *line - 1;
        if (in_text && last_column(copy, *line) == 0)
            break;
    }
    copy->cursor.column = 0;
}

static void to_place(struct copy *copy, enum motion motion)
{
    const uint64_t last_row = (uint64_t)LARGER(copy->pane->area.height - 1, 0);
    uint64_t line = copy->top;
    if (motion == MOTION_VIEW_MIDDLE || motion == MOTION_VIEW_BOTTOM)
        line += motion == MOTION_VIEW_MIDDLE ? last_row / 2 : last_row;
    else if (motion != MOTION_VIEW_TOP)
        line = motion == MOTION_OLDEST ? 0 : scrollback_range(copy->scrollback).end - 1;
    copy->cursor = (struct spot){line, motion == MOTION_NEWEST ? last_column(copy, line) : 0};
}

void motion_apply(struct copy *copy, enum motion motion)
{
    switch (motion) {
    case MOTION_LEFT:
    case MOTION_RIGHT:
        step(copy, &copy->cursor, motion == MOTION_RIGHT);
        break;
    case MOTION_UP:
        copy->cursor.line -= copy->cursor.line > 0;
        break;
    case MOTION_DOWN:
        copy->cursor.line++;
        break;
    case MOTION_LINE_START:
    case MOTION_INDENT:
        to_line_start(copy, motion == MOTION_INDENT);
        break;
    case MOTION_LAST_CHARACTER:
    case MOTION_LINE_END:
        to_line_end(copy, motion == MOTION_LAST_CHARACTER);
        break;
    case MOTION_WORD:
    case MOTION_BIG_WORD:
        to_next_word(copy, motion == MOTION_BIG_WORD);
        break;
    case MOTION_WORD_BACK:
    case MOTION_BIG_WORD_BACK:
        to_next_edge(copy, false, motion == MOTION_BIG_WORD_BACK);
        break;
    case MOTION_WORD_LAST:
    case MOTION_BIG_WORD_LAST:
        to_next_edge(copy, true, motion == MOTION_BIG_WORD_LAST);
        break;
    case MOTION_WORD_END:
        past_word(copy);
        break;
    case MOTION_PARAGRAPH:
    case MOTION_PARAGRAPH_BACK:
        to_paragraph(copy, motion == MOTION_PARAGRAPH);
        break;
    default:
        to_place(copy, motion);
    }
    copy_follow_cursor(copy);
}

void motion_jump(struct copy *copy, uint32_t code, bool forward, bool short_of)
{
    struct spot spot = copy->cursor;
    while (step(copy, &spot, forward) && spot.line == copy->cursor.line) {
        uint32_t content = vt_row_cell(row_at(copy, spot.line), spot.column).content;
        if ((content & ~(uint32_t)VT_CELL_WIDE) != code)
            continue;
        if (short_of)
            step(copy, &spot, !forward);
        copy->cursor = spot;
        break;
    }
    copy_follow_cursor(copy);
}
