#include "cli/output.h"

#include "cli/progress.h"
#include "core/base/text.h"

#include <cJSON.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

static char *printable(const char *text)
{
    struct buf out = {0};
    text_append_printable(&out, text, strlen(text));
    return buf_take(&out);
}

static void print_line(FILE *stream, const char *prefix, char *text)
{
    char *shown = printable(text);
    progress_erase();
    fprintf(stream, "%s%s\n", prefix, shown);
    free(shown);
    free(text);
}

void output_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, "easel: ", mem_vformat(format, arguments));
    va_end(arguments);
}

void output_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stdout, "", mem_vformat(format, arguments));
    va_end(arguments);
}

static size_t width_of(const char *valid_text)
{
    size_t width = 0;
    for (int32_t point = 0; *valid_text; width += (size_t)utf8proc_charwidth(point))
        valid_text += utf8proc_iterate((const uint8_t *)valid_text, -1, &point);
    return width;
}

void output_table(const struct strings *cells, size_t columns)
{
    struct strings shown = {0};
    size_t *widths = mem_alloc(columns, sizeof(size_t));
    for (size_t i = 0; i < cells->count; i++) {
        strings_adopt(&shown, printable(cells->items[i] ? cells->items[i] : ""));
        const size_t width = width_of(shown.items[i]);
        widths[i % columns] = LARGER(widths[i % columns], width);
    }
    struct buf row = {0};
    for (size_t i = 0; i < shown.count; i++) {
        const size_t padding = widths[i % columns] - width_of(shown.items[i]) + 2;
        buf_printf(&row, "%s%*s", shown.items[i], (int)padding, "");
        if ((i + 1) % columns != 0)
            continue;
        while (row.length > 0 && row.data[row.length - 1] == ' ')
            buf_truncate(&row, row.length - 1);
        print_line(stdout, "", buf_take(&row));
    }
    buf_free(&row);
    free(widths);
    strings_free(&shown);
}

void output_json(cJSON *value)
{
    char *text = mem_require(cJSON_PrintUnformatted(value));
    progress_erase();
    for (const char *at = text; *at;) {
        int32_t point = 0;
        const utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)at, -1, &point);
        if (length < 0)
            printf("\\udc%02x", (uint8_t)*at);
        else if (!text_is_printable(at, (size_t)length))
            printf("\\u%04x", (uint32_t)point);
        else
            fwrite(at, 1, (size_t)length, stdout);
        at += LARGER(length, 1);
    }
    putchar('\n');
    free(text);
    cJSON_Delete(value);
}
