/* The fcntl and flock locks that programs on this computer hold on one file, by Linux's rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Locks of different families never meet. */
enum lock_family { LOCK_OF_RANGE, LOCK_OF_FILE };
enum lock_type { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE };

struct lock {
    enum lock_family family;
    enum lock_type type;
    uint64_t owner;  /* the kernel's: a process, or an open file */
    uint64_t handle; /* through which it was taken */
    int32_t pid;
    uint64_t first;
    uint64_t last; /* at most INT64_MAX, which stands for however far the file grows */
};

/* A zeroed one is empty and ready. */
struct lock_table {
    struct lock *locks;
    size_t count;
    size_t capacity;
};

/* Another owner's lock that is in the way, or NULL. It lasts until the table changes. */
const struct lock *lock_table_conflict(const struct lock_table *table, const struct lock *wanted);
/* Gives the owner this type over the range, whatever it had there. */
void lock_table_set(struct lock_table *table, const struct lock *lock);
/* Removes what was taken through a handle that is gone. */
void lock_table_close(struct lock_table *table, uint64_t handle);
void lock_table_free(struct lock_table *table);
