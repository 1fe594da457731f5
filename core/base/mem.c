#include "core/base/mem.h"

#include <stdio.h>
#include <string.h>

void mem_exhausted(void)
{
    fputs("easel: out of memory\n", stderr);
    abort();
}

void *mem_require(void *pointer)
{
    if (!pointer)
        mem_exhausted();
    return pointer;
}

void *mem_alloc(size_t count, size_t size)
{
    return mem_require(calloc(LARGER(count, 1), LARGER(size, 1)));
}

void *mem_resize(void *items, size_t count, size_t size)
{
    return mem_require(reallocarray(items, LARGER(count, 1), LARGER(size, 1)));
}

void *mem_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    const size_t doubled = LARGER(*capacity * 2, 8);
    *capacity = LARGER(doubled, needed);
    return mem_resize(items, *capacity, size);
}

void *mem_copy(const void *bytes, size_t length)
{
    char *copy = mem_require(malloc(length + 1));
    if (length > 0)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *mem_string(const char *text)
{
    return text ? mem_copy(text, strlen(text)) : NULL;
}

char *mem_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        mem_exhausted();
    return text;
}

char *mem_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    return text;
}
