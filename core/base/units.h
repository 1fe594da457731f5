/* Numbers as users type them. An error quotes the text and gives an example. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

int units_parse_count(const char *text, int64_t least, int64_t most, int64_t *count,
                      struct error *error);
/* "90" (seconds), "1.5s", "30m", "8h", "2d"; at most ten years. */
int units_parse_duration(const char *text, int64_t *milliseconds, struct error *error);
/* "4096", "512M", "2G", "2Gi", "1.5GiB": all powers of 1024. */
int units_parse_size(const char *text, int64_t *bytes, struct error *error);
/* yes, on, true, 1 and their opposites. */
int units_parse_switch(const char *text, bool *on, struct error *error);
