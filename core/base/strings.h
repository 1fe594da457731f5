/* A list that owns its strings. A zeroed one is empty and ready. */
#pragma once

#include "core/base/mem.h"

#include <stdbool.h>

struct strings {
    char **items; /* ends with NULL once there is an item, so it serves as an argv */
    size_t count;
    size_t capacity;
};

void strings_free(struct strings *strings);
void strings_add(struct strings *strings, const char *text);
/* Takes over `text`. */
void strings_adopt(struct strings *strings, char *text);
/* Adds each of a list that ends with NULL, or is NULL. */
void strings_add_all(struct strings *strings, char *const *texts);
/* Adds each piece of `text`, trimmed; empty pieces too. */
void strings_split(struct strings *strings, const char *text, char separator);
/* Takes over `setting`, a NAME=VALUE, which replaces any other of that name. */
void strings_set_variable(struct strings *environment, char *setting);
bool strings_contain(const struct strings *strings, const char *text);
void strings_sort(struct strings *strings);
NEVER_NULL char *strings_join(const struct strings *strings, const char *separator);
