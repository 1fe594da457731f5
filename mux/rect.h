/* An area of the screen, in cells from the top left corner. */
#pragma once

#include <stdbool.h>

struct rect {
    int x;
    int y;
    int width;
    int height;
};

static inline bool rect_holds(struct rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

static inline int rect_clamp(int value, int least, int most)
{
    if (value > most)
        value = most;
    return value < least ? least : value;
}
