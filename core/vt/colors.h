/*
 * The colours of the user's own terminal, which programs ask for to choose a light or dark theme.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VT_BASIC_COLORS = 16 };

/* Each is VT_COLOR_RGB | 0xRRGGBB, or 0 if it is not known; xterm's usual one is reported then. */
struct vt_colors {
    uint32_t foreground;
    uint32_t background;
    uint32_t palette[VT_BASIC_COLORS];
};

/* These return 0xRRGGBB. */
uint32_t vt_colors_foreground(const struct vt_colors *colors);
uint32_t vt_colors_background(const struct vt_colors *colors);
uint32_t vt_colors_palette(const struct vt_colors *colors, uint8_t index);

/* Reads rgb:R/G/B, #RRGGBB or a basic colour's name, as X does, into VT_COLOR_RGB | 0xRRGGBB. */
bool vt_colors_parse(const char *text, uint32_t *color);
