/* Select Graphic Rendition: the pen. */
#include "core/vt/dispatch.h"

enum {
    SGR_UNDERLINE = 4,
    SGR_DOUBLE_UNDERLINE = 21,
    SGR_NO_UNDERLINE = 24,
    SGR_FOREGROUND = 38,
    SGR_BACKGROUND = 48,
    SGR_UNDERLINE_COLOR = 58,
    FORM_RGB = 2,
    FORM_PALETTE = 5,
    CODES = 60,
};

static const uint8_t SETS[CODES] = {
    [1] = VT_BOLD,    [2] = VT_DIM,    [3] = VT_ITALIC, [5] = VT_BLINK,     [6] = VT_BLINK,
    [7] = VT_REVERSE, [8] = VT_HIDDEN, [9] = VT_STRIKE, [53] = VT_OVERLINE,
};

static const uint8_t CLEARS[CODES] = {
    [22] = VT_BOLD | VT_DIM, [23] = VT_ITALIC, [25] = VT_BLINK,    [27] = VT_REVERSE,
    [28] = VT_HIDDEN,        [29] = VT_STRIKE, [55] = VT_OVERLINE,
};

static bool names_color(int code)
{
    return code == SGR_FOREGROUND || code == SGR_BACKGROUND || code == SGR_UNDERLINE_COLOR;
}

static uint32_t *color_of(struct vt_style *pen, int code)
{
    if (code == SGR_FOREGROUND)
        return &pen->foreground;
    return code == SGR_BACKGROUND ? &pen->background : &pen->underline_color;
}

/*
 * Reads a colour whose form is parameter `form` and whose values are `skipped` places after it,
 * all before `end`. Returns the index that follows.
 */
static int read_color(const struct vt_sequence *sequence, int form, int skipped, int end,
                      uint32_t *color)
{
    int kind = vt_parameter(sequence, form, 0);
    if (kind != FORM_RGB && kind != FORM_PALETTE)
        return form + 1;
    int first = form + 1 + skipped;
    int last = first + (kind == FORM_RGB ? 3 : 1);
    uint32_t value = 0;
    bool valid = last <= end;
    for (int i = first; i < last; i++) {
        int part = vt_parameter(sequence, i, 0);
        valid &= part <= UINT8_MAX;
        value = value << 8 | (uint8_t)part;
    }
    if (valid)
        *color = value | (kind == FORM_RGB ? VT_COLOR_RGB : VT_COLOR_PALETTE);
    return last;
}

static void apply_group(struct vt_style *pen, const struct vt_sequence *sequence, int start,
                        int end)
{
    int code = vt_parameter(sequence, start, 0);
    int second = vt_parameter(sequence, start + 1, 0);
    if (names_color(code)) {
        bool has_color_space = second == FORM_RGB && end - start >= 6;
        read_color(sequence, start + 1, has_color_space, end, color_of(pen, code));
    } else if (code == SGR_UNDERLINE && second <= VT_UNDERLINE_DASHED) {
        pen->underline = (uint8_t)second;
    }
}

static bool apply_basic_color(struct vt_style *pen, int code)
{
    int tens = code / 10;
    uint32_t index = (uint32_t)code % 10;
    if (index > 7 || (tens != 3 && tens != 4 && tens != 9 && tens != 10))
        return false;
    uint32_t color = VT_COLOR_PALETTE | (tens >= 9 ? index + 8 : index);
    *(tens == 3 || tens == 9 ? &pen->foreground : &pen->background) = color;
    return true;
}

static void apply_code(struct vt_style *pen, int code)
{
    if (code == 0)
        *pen = (struct vt_style){0};
    else if (names_color(code - 1))
        *color_of(pen, code - 1) = VT_COLOR_DEFAULT;
    else if (code == SGR_UNDERLINE)
        pen->underline = VT_UNDERLINE_SINGLE;
    else if (code == SGR_DOUBLE_UNDERLINE)
        pen->underline = VT_UNDERLINE_DOUBLE;
    else if (code == SGR_NO_UNDERLINE)
        pen->underline = VT_UNDERLINE_NONE;
    else if (!apply_basic_color(pen, code) && code < CODES)
        pen->attributes = (uint8_t)((pen->attributes | SETS[code]) & ~CLEARS[code]);
}

void vt_dispatch_sgr(struct vt *vt, const struct vt_sequence *sequence)
{
    struct vt_style *pen = &vt->cursor.pen;
    int index = 0;
    do {
        int end = index + 1;
        while (end < sequence->count && (sequence->continuations >> end & 1))
            end++;
        int code = vt_parameter(sequence, index, 0);
        if (end > index + 1)
            apply_group(pen, sequence, index, end);
        else if (names_color(code))
            end = read_color(sequence, end, 0, sequence->count, color_of(pen, code));
        else
            apply_code(pen, code);
        index = end;
    } while (index < sequence->count);
}

static void describe_color(uint32_t color, int code, struct buf *parameters)
{
    if (vt_color_is_rgb(color)) {
        buf_printf(parameters, ";%d:2::%u:%u:%u", code, color >> 16 & 0xff, color >> 8 & 0xff,
                   color & 0xff);
    } else if (color != VT_COLOR_DEFAULT && (color & 0xff) < VT_BASIC_COLORS &&
               code != SGR_UNDERLINE_COLOR) {
        buf_printf(parameters, ";%u", (uint32_t)code - 8 + (color & 7) + (color & 8 ? 60 : 0));
    } else if (color != VT_COLOR_DEFAULT) {
        buf_printf(parameters, ";%d:5:%u", code, color & 0xff);
    }
}

void vt_describe_pen(const struct vt_style *pen, struct buf *parameters)
{
    buf_append(parameters, "0", 1);
    unsigned left = pen->attributes;
    for (int code = 1; code < CODES; code++) {
        if (code == SGR_UNDERLINE && pen->underline == VT_UNDERLINE_SINGLE)
            buf_append_text(parameters, ";4");
        if (left & SETS[code]) {
            left &= ~(unsigned)SETS[code];
            buf_printf(parameters, ";%d", code);
        }
    }
    if (pen->underline > VT_UNDERLINE_SINGLE)
        buf_printf(parameters, ";4:%d", pen->underline);
    describe_color(pen->foreground, SGR_FOREGROUND, parameters);
    describe_color(pen->background, SGR_BACKGROUND, parameters);
    describe_color(pen->underline_color, SGR_UNDERLINE_COLOR, parameters);
}
