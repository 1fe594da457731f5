/* The ids of sandboxes, images and snapshots. */
#pragma once

#include <stdbool.h>

struct guid {
    char text[37];
};

struct guid guid_new(void);
/* NULL is none. */
bool guid_is_valid(const char *text);
