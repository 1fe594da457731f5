#include "mux/tty/pen.h"

#include "core/base/text.h"
#include "core/vt/colors.h"
#include "core/vt/unicode.h"

enum {
    SGR_FOREGROUND = 38,
    SGR_BACKGROUND = 48,
    SGR_UNDERLINE = 58,
    CUBE_START = 16,
    GRAY_START = 232,
    GRAY_STEPS = 24,
};

static const struct {
    uint8_t attribute;
    enum capability capability;
} ATTRIBUTES[] = {
    {VT_BOLD, CAP_BOLD},       {VT_DIM, CAP_DIM},     {VT_ITALIC, CAP_ITALIC},
    {VT_REVERSE, CAP_REVERSE}, {VT_BLINK, CAP_BLINK}, {VT_STRIKE, CAP_STRIKE},
};

static const struct vt_colors USUAL_COLORS = {0};

static int channel(uint32_t rgb, int index)
{
    return (int)(rgb >> (16 - 8 * index) & 0xff);
}

static int distance(uint32_t rgb, int index)
{
    uint32_t other = vt_colors_palette(&USUAL_COLORS, (uint8_t)index);
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        int difference = channel(rgb, i) - channel(other, i);
        sum += difference * difference;
    }
    return sum;
}

static int nearest_of_256(uint32_t rgb)
{
    int cube = 0;
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        int value = channel(rgb, i);
        cube = cube * 6 + (value < 48 ? 0 : LARGER((value - 35) / 40, 1));
        sum += value;
    }
    cube += CUBE_START;
    int gray = GRAY_START + SMALLER(LARGER(sum / 3 - 3, 0) / 10, GRAY_STEPS - 1);
    return distance(rgb, gray) < distance(rgb, cube) ? gray : cube;
}

static int nearest_basic(uint32_t rgb)
{
    int best = 0;
    for (int i = 1; i < VT_BASIC_COLORS; i++)
        best = distance(rgb, i) < distance(rgb, best) ? i : best;
    return best;
}

static int palette_index(uint32_t color, int colors)
{
    int index = vt_color_is_rgb(color) ? nearest_of_256(color) : (int)(color & 0xff);
    if (colors >= 256)
        return index;
    if (index >= VT_BASIC_COLORS)
        index = nearest_basic(vt_colors_palette(&USUAL_COLORS, (uint8_t)index));
    return colors >= VT_BASIC_COLORS ? index : index % 8;
}

static void put_color(const struct pen *pen, int which, uint32_t color)
{
    const struct abilities *abilities = pen->abilities;
    if (color == VT_COLOR_DEFAULT || abilities->colors < 8)
        return;
    if (vt_color_is_rgb(color) && abilities->true_color) {
        buf_printf(pen->out,
                   which == SGR_UNDERLINE ? "\033[%d:2::%d:%d:%dm" : "\033[%d;2;%d;%d;%dm", which,
                   channel(color, 0), channel(color, 1), channel(color, 2));
        return;
    }
    int index = palette_index(color, abilities->colors);
    if (which == SGR_UNDERLINE)
        buf_printf(pen->out, "\033[%d:5:%dm", which, index);
    else if (abilities->colors > 256 && index >= 8) /* such an entry would read it as RGB */
        buf_printf(pen->out, "\033[%d;5;%dm", which, index);
    else
        abilities_put_with(abilities, which == SGR_FOREGROUND ? CAP_FOREGROUND : CAP_BACKGROUND,
                           index, 0, pen->out);
}

static void put_attributes(const struct pen *pen, const struct vt_style *style)
{
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        if (style->attributes & ATTRIBUTES[i].attribute)
            abilities_put(pen->abilities, ATTRIBUTES[i].capability, pen->out);
    }
    if (style->attributes & VT_OVERLINE && pen->abilities->styled_underlines)
        buf_append_text(pen->out, "\033[53m");
    if (style->underline > VT_UNDERLINE_SINGLE && pen->abilities->styled_underlines)
        buf_printf(pen->out, "\033[4:%dm", style->underline);
    else if (style->underline != VT_UNDERLINE_NONE)
        abilities_put(pen->abilities, CAP_UNDERLINE, pen->out);
}

static bool only_adds_colors(const struct vt_style *from, const struct vt_style *to)
{
    return from->attributes == to->attributes && from->underline == to->underline &&
           (to->foreground || !from->foreground) && (to->background || !from->background) &&
           (to->underline_color || !from->underline_color);
}

void pen_set_style(struct pen *pen, struct vt_style style)
{
    const struct vt_style plain = {0};
    style.link = 0;
    if (vt_style_equal(&pen->style, &style))
        return;
    if (!only_adds_colors(&pen->style, &style)) {
        if (!vt_style_equal(&pen->style, &plain))
            abilities_put(pen->abilities, CAP_PLAIN, pen->out);
        pen->style = plain;
        put_attributes(pen, &style);
    }
    if (style.foreground != pen->style.foreground)
        put_color(pen, SGR_FOREGROUND, style.foreground);
    if (style.background != pen->style.background)
        put_color(pen, SGR_BACKGROUND, style.background);
    if (style.underline_color != pen->style.underline_color && pen->abilities->styled_underlines)
        put_color(pen, SGR_UNDERLINE, style.underline_color);
    pen->style = style;
}

/* Any other scheme would name a file or a program on the laptop. */
static bool is_harmless(const char *address)
{
    return text_starts_with(address, "https://") || text_starts_with(address, "http://") ||
           text_starts_with(address, "mailto:");
}

void pen_set_link(struct pen *pen, const char *address)
{
    if (address && (!pen->abilities->extensions || !is_harmless(address)))
        address = NULL;
    if (address != pen->link)
        buf_printf(pen->out, "\033]8;;%s\033\\", address ? address : "");
    pen->link = address;
}

struct pen pen_start(const struct abilities *abilities, struct buf *out, int x, int y)
{
    abilities_move(abilities, x, y, out);
    return (struct pen){.abilities = abilities, .out = out, .x = x, .y = y};
}

void pen_finish(struct pen *pen)
{
    pen_set_link(pen, NULL);
    pen_set_style(pen, (struct vt_style){0});
}

static void repeat(struct pen *pen, char character, int count)
{
    if (count <= 0)
        return;
    memset(buf_reserve(pen->out, (size_t)count), character, (size_t)count);
    buf_commit(pen->out, (size_t)count);
    pen->x += count;
}

/* Latin, Greek and Cyrillic letters, lines, blocks and common ideographs. */
static bool has_agreed_width(uint32_t code)
{
    return code < 0x530 || (code >= 0x2500 && code < 0x25a0) || vt_code_is_common_wide(code);
}

static char ascii_for(uint32_t code)
{
    if (code == 0x2500)
        return '-';
    if (code == 0x2502)
        return '|';
    return code > 0x2500 && code < 0x2580 ? '+' : '?';
}

/* Terminals disagree about emoji, so the cells are blanked first and the cursor is placed after. */
static void put_doubtful(struct pen *pen, const char *text, size_t size, int width)
{
    if (width > 1) {
        buf_append_text(pen->out, "  ");
        abilities_move(pen->abilities, pen->x, pen->y, pen->out);
    }
    buf_append(pen->out, text, size);
    pen->x += width;
    abilities_move(pen->abilities, pen->x, pen->y, pen->out);
}

void pen_put(struct pen *pen, const char *text, size_t size, int width)
{
    uint32_t code = (uint8_t)*text;
    size_t first = size == 1 ? 1 : vt_utf8_decode(text, size, &code);
    if (pen->style.attributes & VT_HIDDEN) {
        repeat(pen, ' ', width);
    } else if (size > 1 && !pen->abilities->utf8) {
        repeat(pen, first == 1 ? *text : ascii_for(code), width);
    } else if (first == size && has_agreed_width(code)) {
        buf_append(pen->out, text, size);
        pen->x += width;
    } else {
        put_doubtful(pen, text, size, width);
    }
}

void pen_put_text(struct pen *pen, const char *text, size_t size, int end)
{
    for (size_t at = 0, used = 0; at < size; at += used) {
        int width = 0;
        used = vt_cluster_next(text + at, size - at, &width);
        if (pen->x + width > end)
            return;
        if (width > 0)
            pen_put(pen, text + at, used, width);
    }
}

void pen_put_spaces(struct pen *pen, int end)
{
    repeat(pen, ' ', end - pen->x);
}

void pen_erase(struct pen *pen, int end, bool is_edge)
{
    pen_finish(pen);
    if (pen->x >= end)
        return;
    if (is_edge && pen->abilities->strings[CAP_ERASE_LINE])
        abilities_put(pen->abilities, CAP_ERASE_LINE, pen->out);
    else if (pen->abilities->strings[CAP_ERASE_CELLS])
        abilities_put_with(pen->abilities, CAP_ERASE_CELLS, end - pen->x, 0, pen->out);
    else
        pen_put_spaces(pen, end);
}
