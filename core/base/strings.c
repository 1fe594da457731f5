#include "core/base/strings.h"

#include "core/base/text.h"

#include <string.h>

void strings_free(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct strings){0};
}

void strings_adopt(struct strings *strings, char *text)
{
    strings->items =
        mem_grow(strings->items, &strings->capacity, strings->count + 2, sizeof(char *));
    strings->items[strings->count++] = text;
    strings->items[strings->count] = NULL;
}

void strings_add(struct strings *strings, const char *text)
{
    strings_adopt(strings, mem_string(text));
}

void strings_add_all(struct strings *strings, char *const *texts)
{
    for (; texts && *texts; texts++)
        strings_add(strings, *texts);
}

void strings_split(struct strings *strings, const char *text, char separator)
{
    for (;;) {
        const char *end = strchrnul(text, separator);
        char *piece = mem_copy(text, (size_t)(end - text));
        strings_add(strings, text_trim(piece));
        free(piece);
        if (!*end)
            return;
        text = end + 1;
    }
}

void strings_set_variable(struct strings *environment, char *setting)
{
    const size_t name_length = strcspn(setting, "=");
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], setting, name_length + 1) == 0) {
            free(environment->items[i]);
            environment->items[i] = setting;
            return;
        }
    }
    strings_adopt(environment, setting);
}

bool strings_contain(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++) {
        if (text_equals(strings->items[i], text))
            return true;
    }
    return false;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *strings)
{
    if (strings->count > 1)
        qsort(strings->items, strings->count, sizeof(char *), compare);
}

char *strings_join(const struct strings *strings, const char *separator)
{
    struct buf joined = {0};
    for (size_t i = 0; i < strings->count; i++)
        buf_printf(&joined, "%s%s", i > 0 ? separator : "", strings->items[i]);
    return buf_take(&joined);
}
