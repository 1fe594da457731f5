/* Asking for, changing and resetting colours: OSC 4 and 10 to 12, and 104 and 110 to 112. */
#include "core/vt/dispatch.h"

#include <ctype.h>

enum { OSC_PALETTE = 4, OSC_FOREGROUND = 10, OSC_CURSOR = 12, OSC_RESET = 100 };

uint32_t vt_color(const struct vt *vt, int index)
{
    const uint32_t changed = vt->screen.palette.colors[index];
    if (changed)
        return changed & ~(uint32_t)VT_COLOR_RGB;
    if (index < VT_PALETTE_FOREGROUND)
        return vt_colors_palette(&vt->colors, (uint8_t)index);
    return index == VT_PALETTE_BACKGROUND ? vt_colors_background(&vt->colors)
                                          : vt_colors_foreground(&vt->colors);
}

static void set_color(struct vt *vt, int index, uint32_t color)
{
    struct vt_palette *palette = &vt->screen.palette;
    palette->changes += palette->colors[index] != color;
    palette->colors[index] = color;
}

void vt_reset_colors(struct vt *vt, int start, int end)
{
    for (int index = start; index < end; index++)
        set_color(vt, index, 0);
}

static void take_field(struct vt *vt, int index, const char *field, const char *ending)
{
    char *text = mem_copy(field, strcspn(field, ";"));
    const bool is_indexed = index < VT_PALETTE_FOREGROUND;
    const uint32_t rgb = vt_color(vt, index);
    uint32_t color = 0;
    if (*text == '?')
        vt_reply(vt, "\033]%s%d;rgb:%04x/%04x/%04x%s", is_indexed ? "4;" : "",
                 is_indexed ? index : index - VT_PALETTE_FOREGROUND + OSC_FOREGROUND,
                 (rgb >> 16) * 0x101, (rgb >> 8 & 0xff) * 0x101, (rgb & 0xff) * 0x101, ending);
    else if (vt_colors_parse(text, &color))
        set_color(vt, index, color);
    free(text);
}

static void take_indexed(struct vt *vt, const char *text, bool resets, const char *ending)
{
    if (resets && !*text)
        vt_reset_colors(vt, 0, VT_PALETTE_FOREGROUND);
    while (*text) {
        const long index = isdigit((uint8_t)*text) ? strtol(text, NULL, 10) : -1;
        text = vt_next_field(text);
        if (index >= 0 && index <= UINT8_MAX && resets)
            set_color(vt, (int)index, 0);
        else if (index >= 0 && index <= UINT8_MAX)
            take_field(vt, (int)index, text, ending);
        text = resets ? text : vt_next_field(text);
    }
}

bool vt_dispatch_colors(struct vt *vt, long number, const char *text, const char *ending)
{
    const bool resets = number > OSC_RESET;
    number -= resets ? OSC_RESET : 0;
    if (number == OSC_PALETTE) {
        take_indexed(vt, text, resets, ending);
        return true;
    }
    if (number < OSC_FOREGROUND || number > OSC_CURSOR)
        return false;
    int index = (int)number - OSC_FOREGROUND + VT_PALETTE_FOREGROUND;
    if (resets)
        set_color(vt, index, 0);
    /* Each further field is about the next colour. */
    for (; !resets && *text && index < VT_PALETTE_SIZE; text = vt_next_field(text))
        take_field(vt, index++, text, ending);
    return true;
}
