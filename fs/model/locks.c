#include "fs/model/locks.h"

#include "core/base/mem.h"

static bool overlap(const struct lock *one, const struct lock *other)
{
    return one->first <= other->last && other->first <= one->last;
}

const struct lock *lock_table_conflict(const struct lock_table *table, const struct lock *wanted)
{
    for (size_t i = 0; wanted->type != LOCK_NONE && i < table->count; i++) {
        const struct lock *held = &table->locks[i];
        if (held->family == wanted->family && held->owner != wanted->owner &&
            overlap(held, wanted) &&
            (held->type == LOCK_EXCLUSIVE || wanted->type == LOCK_EXCLUSIVE))
            return held;
    }
    return NULL;
}

static void add(struct lock_table *table, struct lock lock, uint64_t first, uint64_t last)
{
    lock.first = first;
    lock.last = last;
    table->locks = mem_grow(table->locks, &table->capacity, table->count + 1, sizeof lock);
    table->locks[table->count++] = lock;
}

static bool can_join(const struct lock *one, const struct lock *other)
{
    return one->type == other->type && one->handle == other->handle &&
           one->first <= other->last + 1 && other->first <= one->last + 1;
}

/* It goes from the end, so that what it moves or adds there has been looked at. */
void lock_table_set(struct lock_table *table, const struct lock *lock)
{
    struct lock joined = *lock;
    for (size_t i = table->count; i-- > 0;) {
        const struct lock old = table->locks[i];
        if (old.family != lock->family || old.owner != lock->owner ||
            !(overlap(&old, lock) || can_join(&old, lock)))
            continue;
        table->locks[i] = table->locks[--table->count];
        if (can_join(&old, lock)) {
            joined.first = SMALLER(joined.first, old.first);
            joined.last = LARGER(joined.last, old.last);
            continue;
        }
        if (old.first < lock->first)
            add(table, old, old.first, lock->first - 1);
        if (old.last > lock->last)
            add(table, old, lock->last + 1, old.last);
    }
    if (lock->type != LOCK_NONE)
        add(table, joined, joined.first, joined.last);
}

void lock_table_close(struct lock_table *table, uint64_t handle)
{
    for (size_t i = table->count; i-- > 0;) {
        if (table->locks[i].handle == handle)
            table->locks[i] = table->locks[--table->count];
    }
}

void lock_table_free(struct lock_table *table)
{
    free(table->locks);
    *table = (struct lock_table){0};
}
