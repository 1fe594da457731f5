/* What commands print. Whatever is in the text, it reaches the terminal as text. */
#pragma once

#include "core/base/strings.h"

/* One line on standard error, after "easel: ". */
void output_notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* One line on standard output. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* `cells` row by row, the headings first, in aligned columns. */
void output_table(const struct strings *cells, size_t columns);

struct cJSON;
/* Prints and frees `value`. Bytes that are not UTF-8 appear as \udcNN, as Python reads them. */
void output_json(struct cJSON *value);
