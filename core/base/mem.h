/* Allocation. Running out of memory is fatal here, so no caller checks for it. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define MEM_NEW(type) ((type *)mem_alloc(1, sizeof(type)))

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Everything returned here is released with free(). */

/* Zeroed room for `count` items. */
NEVER_NULL void *mem_alloc(size_t count, size_t size);
/* Like realloc: added room is not zeroed. */
NEVER_NULL void *mem_resize(void *items, size_t count, size_t size);
/* Makes room for `needed` items, doubling `*capacity` as required. */
NEVER_NULL void *mem_grow(void *items, size_t *capacity, size_t needed, size_t size);
/* A copy with a NUL after it, so it serves for text too. */
NEVER_NULL void *mem_copy(const void *bytes, size_t length);
/* A copy of `text`; NULL stays NULL. */
char *mem_string(const char *text);
NEVER_NULL char *mem_format(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *mem_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* For what a library allocated: returns `pointer` unless it is NULL. */
NEVER_NULL void *mem_require(void *pointer);
_Noreturn void mem_exhausted(void);
