#include "mux/modes/field.h"

#include "core/vt/unicode.h"
#include "mux/modes/chord.h"

static bool is_inside_character(const struct field *field, size_t at)
{
    return at > 0 && at < field->text.length && (field->text.data[at] & 0xc0) == 0x80;
}

static size_t step(const struct field *field, size_t at, bool forward)
{
    if (at == (forward ? field->text.length : 0))
        return at;
    do {
        at = forward ? at + 1 : at - 1;
    } while (is_inside_character(field, at));
    return at;
}

static size_t word_start(const struct field *field)
{
    size_t at = field->cursor;
    while (at > 0 && field->text.data[at - 1] == ' ')
        at--;
    while (at > 0 && field->text.data[at - 1] != ' ')
        at--;
    return at;
}

static void replace(struct field *field, size_t start, size_t end, const char *text, size_t size)
{
    const char *old = buf_text(&field->text);
    struct buf changed = {0};
    buf_append(&changed, old, start);
    vt_append_shown(&changed, text, size, FIELD_MAX - (field->text.length - end));
    field->cursor = changed.length;
    buf_append_text(&changed, old + end);
    buf_free(&field->text);
    field->text = changed;
}

void field_set(struct field *field, const char *text)
{
    replace(field, 0, field->text.length, text, strlen(text));
}

static bool move_cursor(struct field *field, uint32_t chord)
{
    if (chord == VT_KEY_LEFT || chord == CHORD_CTRL('b'))
        field->cursor = step(field, field->cursor, false);
    else if (chord == VT_KEY_RIGHT || chord == CHORD_CTRL('f'))
        field->cursor = step(field, field->cursor, true);
    else if (chord == VT_KEY_HOME || chord == CHORD_CTRL('a'))
        field->cursor = 0;
    else if (chord == VT_KEY_END || chord == CHORD_CTRL('e'))
        field->cursor = field->text.length;
    else
        return false;
    return true;
}

bool field_take(struct field *field, const struct vt_input *input)
{
    const size_t at = field->cursor;
    const uint32_t chord = chord_of(input);
    char typed[VT_UTF8_MAX];
    if (input->kind != VT_INPUT_KEY)
        replace(field, at, at, input->text, input->size);
    else if (chord < VT_KEY_UP && vt_code_width(chord) >= 0)
        replace(field, at, at, typed, vt_utf8_encode(chord, typed));
    else if (chord == VT_KEY_BACKSPACE || chord == CHORD_CTRL('h'))
        replace(field, step(field, at, false), at, "", 0);
    else if (chord == VT_KEY_DELETE || chord == CHORD_CTRL('d'))
        replace(field, at, step(field, at, true), "", 0);
    else if (chord == CHORD_CTRL('w'))
        replace(field, word_start(field), at, "", 0);
    else if (chord == CHORD_CTRL('u'))
        field_set(field, "");
    else if (chord == CHORD_CTRL('k'))
        replace(field, at, field->text.length, "", 0);
    else
        return move_cursor(field, chord);
    return true;
}

int field_compose(struct field *field, struct line *line, enum tone tone, int end)
{
    const char *text = buf_text(&field->text);
    size_t first = field->cursor;
    int x = line->width;
    while (first > 0) {
        size_t earlier = step(field, first, false);
        int width = chrome_width(text + earlier, first - earlier);
        if (x + width >= end)
            break;
        x += width;
        first = earlier;
    }
    line_add(line, tone, "%s", text + first);
    return SMALLER(x, end - 1);
}
