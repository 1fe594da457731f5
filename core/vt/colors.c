#include "core/vt/colors.h"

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
