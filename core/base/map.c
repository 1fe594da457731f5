#include "core/base/map.h"

#include "core/base/random.h"

#include <string.h>
#include <xxhash.h>

enum { FIRST_BUCKETS = 8 };

struct map_entry {
    struct map_entry *next;
    void *value;
    uint32_t hash;
    uint32_t length;
    char key[];
};

struct map {
    struct map_entry **buckets;
    size_t bucket_count; /* a power of two */
    size_t count;
    uint64_t seed; /* so that a sandbox cannot choose names that collide */
};

struct map *map_new(void)
{
    struct map *map = MEM_NEW(struct map);
    map->bucket_count = FIRST_BUCKETS;
    map->buckets = mem_alloc(map->bucket_count, sizeof(struct map_entry *));
    map->seed = random_u64();
    return map;
}

void map_free(struct map *map, void (*release)(void *value))
{
    if (!map)
        return;
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            struct map_entry *entry = map->buckets[i];
            map->buckets[i] = entry->next;
            if (release)
                release(entry->value);
            free(entry);
        }
    }
    free(map->buckets);
    free(map);
}

size_t map_count(const struct map *map)
{
    return map->count;
}

static uint32_t hash_of(const struct map *map, const void *key, size_t length)
{
    return (uint32_t)XXH3_64bits_withSeed(key, length, map->seed);
}

/* Where the key's entry hangs, or would. */
static struct map_entry **find(const struct map *map, const void *key, size_t length)
{
    const uint32_t hash = hash_of(map, key, length);
    struct map_entry **at = &map->buckets[hash & (map->bucket_count - 1)];
    while (*at &&
           ((*at)->hash != hash || (*at)->length != length || memcmp((*at)->key, key, length) != 0))
        at = &(*at)->next;
    return at;
}

static void double_buckets(struct map *map)
{
    const size_t count = map->bucket_count * 2;
    struct map_entry **buckets = mem_alloc(count, sizeof(struct map_entry *));
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            struct map_entry *entry = map->buckets[i];
            map->buckets[i] = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
}

void *map_get(const struct map *map, const void *key, size_t length)
{
    const struct map_entry *entry = *find(map, key, length);
    return entry ? entry->value : NULL;
}

void *map_put(struct map *map, const void *key, size_t length, void *value)
{
    if (map->count >= map->bucket_count)
        double_buckets(map);
    struct map_entry **at = find(map, key, length);
    if (!*at) {
        *at = mem_alloc(1, sizeof(struct map_entry) + length + 1);
        (*at)->hash = hash_of(map, key, length);
        (*at)->length = (uint32_t)length;
        memcpy((*at)->key, key, length);
        map->count++;
    }
    void *old = (*at)->value;
    (*at)->value = value;
    return old;
}

void *map_remove(struct map *map, const void *key, size_t length)
{
    struct map_entry **at = find(map, key, length);
    struct map_entry *entry = *at;
    if (!entry)
        return NULL;
    void *value = entry->value;
    *at = entry->next;
    free(entry);
    map->count--;
    return value;
}

void *map_get_text(const struct map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

void *map_put_text(struct map *map, const char *key, void *value)
{
    return map_put(map, key, strlen(key), value);
}

void *map_remove_text(struct map *map, const char *key)
{
    return map_remove(map, key, strlen(key));
}

void *map_next(const struct map *map, struct map_cursor *cursor)
{
    while (!cursor->next && cursor->bucket < map->bucket_count)
        cursor->next = map->buckets[cursor->bucket++];
    const struct map_entry *entry = cursor->next;
    if (!entry)
        return NULL;
    cursor->next = entry->next;
    cursor->key = entry->key;
    return entry->value;
}
