/*
 * The keys in one folder of the cache that are not to be evicted. The list is a file there, so that
 * every mount heeds it. These calls block.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

#include <stdbool.h>

#define PINNED_FILE "pinned-1"

/* A zeroed one is empty and ready. */
struct pinned {
    uint64_t bytes; /* that they take once they are all there */
    uint64_t *keys;
    size_t count;
    size_t capacity;
};

void pinned_add(struct pinned *pinned, uint64_t key);
void pinned_free(struct pinned *pinned);
/* Replaces the folder's list. An empty one is removed. */
int pinned_store(struct pinned *pinned, const char *folder, struct error *error);
/* Empty if it has none, or one that no mount has renewed for 90 days: that sandbox may be gone. */
struct pinned pinned_load(const char *folder);
/* For one that was loaded. */
bool pinned_has(const struct pinned *pinned, uint64_t key);
/* The bytes that are pinned in the cache's other folders. */
uint64_t pinned_elsewhere(const char *folder);
