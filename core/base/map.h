/* A hash table from byte strings, which it copies, to pointers that are not NULL. */
#pragma once

#include "core/base/mem.h"

struct map;

NEVER_NULL struct map *map_new(void);
/* `release`, if given, is called for each value. */
void map_free(struct map *map, void (*release)(void *value));
size_t map_count(const struct map *map);

/* Each returns the value that the key had, or NULL. */
void *map_get(const struct map *map, const void *key, size_t length);
void *map_put(struct map *map, const void *key, size_t length, void *value);
void *map_remove(struct map *map, const void *key, size_t length);
void *map_get_text(const struct map *map, const char *key);
void *map_put_text(struct map *map, const char *key, void *value);
void *map_remove_text(struct map *map, const char *key);

/* Start with a zeroed one. */
struct map_cursor {
    size_t bucket;
    const struct map_entry *next;
    const char *key; /* of the value last returned, with a NUL after it */
};

/* The next value, or NULL. During a walk only the entry last returned may be removed. */
void *map_next(const struct map *map, struct map_cursor *cursor);
