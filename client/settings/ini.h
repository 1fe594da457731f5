/* The syntax of the settings file: sections, keys, quotes and comments, with line numbers. */
#pragma once

#include "core/base/error.h"

#include <stdint.h>

enum { INI_FILE_LIMIT = 1024 * 1024 };

struct ini_visitor {
    int (*section)(void *context, char *title, uint32_t line, struct error *error);
    int (*entry)(void *context, const char *key, const char *value, uint32_t line,
                 struct error *error);
    void *context;
};

/* Stops at the first failure, its own or the visitor's, and leaves its line in `*line`. */
int ini_read(const char *text, size_t length, const struct ini_visitor *visitor, uint32_t *line,
             struct error *error);
