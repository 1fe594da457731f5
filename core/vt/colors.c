#include "core/vt/colors.h"

#include "core/base/mem.h"
#include "core/vt/cell.h"

#include <strings.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { RGB_MASK = 0xffffff, CUBE_SIDE = 6, FIRST_GREY = 232 };

static const uint32_t XTERM_COLORS[VT_BASIC_COLORS] = {
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
    0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
};

static uint32_t known_or(uint32_t color, uint32_t fallback)
{
    return color ? color & RGB_MASK : fallback;
}

uint32_t vt_colors_foreground(const struct vt_colors *colors)
{
    return known_or(colors->foreground, XTERM_COLORS[7]);
}

uint32_t vt_colors_background(const struct vt_colors *colors)
{
    return known_or(colors->background, XTERM_COLORS[0]);
}

static uint32_t cube_level(uint32_t step)
{
    return step > 0 ? 55 + 40 * step : 0;
}

uint32_t vt_colors_palette(const struct vt_colors *colors, uint8_t index)
{
    if (index < VT_BASIC_COLORS)
        return known_or(colors->palette[index], XTERM_COLORS[index]);
    if (index >= FIRST_GREY)
        return (8 + 10 * (uint32_t)(index - FIRST_GREY)) * 0x010101;
    uint32_t place = (uint32_t)(index - VT_BASIC_COLORS);
    return cube_level(place / CUBE_SIDE / CUBE_SIDE) << 16 |
           cube_level(place / CUBE_SIDE % CUBE_SIDE) << 8 | cube_level(place % CUBE_SIDE);
}

/* R/G/B, each of one to four hex digits. */
static bool parse_parts(const char *text, uint32_t *color)
{
    *color = 0;
    for (int i = 0; i < 3; i++) {
        size_t digits = strspn(text, HEX_DIGITS);
        if (digits < 1 || digits > 4 || text[digits] != (i < 2 ? '/' : '\0'))
            return false;
        *color = *color << 8 | (uint32_t)(strtoul(text, NULL, 16) * 255 / ((1U << 4 * digits) - 1));
        text += digits + 1;
    }
    *color |= VT_COLOR_RGB;
    return true;
}

/* Here the digits are the high ones of each part: #f00 is 0xf00000. */
static bool parse_packed(const char *text, uint32_t *color)
{
    const size_t digits = strlen(text) / 3;
    if (digits < 1 || digits > 4 || strspn(text, HEX_DIGITS) != digits * 3 || text[digits * 3])
        return false;
    const uint64_t all = strtoull(text, NULL, 16);
    *color = VT_COLOR_RGB;
    for (size_t i = 0; i < 3; i++) {
        const uint64_t part = all >> 4 * digits * i & ((1U << 4 * digits) - 1);
        *color |= (uint32_t)(part << 8 >> 4 * digits) << 8 * i;
    }
    return true;
}

bool vt_colors_parse(const char *text, uint32_t *color)
{
    static const char *const NAMES[] = {"black", "blue",    "green",  "cyan",
                                        "red",   "magenta", "yellow", "white"};
    for (uint32_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcasecmp(text, NAMES[i]) == 0) {
            *color =
                VT_COLOR_RGB | (i & 4 ? 0xff0000 : 0) | (i & 2 ? 0xff00 : 0) | (i & 1 ? 0xff : 0);
            return true;
        }
    }
    if (*text == '#')
        return parse_packed(text + 1, color);
    return strncasecmp(text, "rgb:", 4) == 0 && parse_parts(text + 4, color);
}
