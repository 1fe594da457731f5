#include "tests/unit/unit.h"

#include "fs/model/locks.h"

#include <stdlib.h>

enum { OWNERS = 3, BYTES = 12, FAMILIES = 2, STEPS = 20000 };

/* What each owner holds, byte by byte. */
struct plain_table {
    enum lock_type types[FAMILIES][OWNERS][BYTES];
};

static struct lock random_lock(unsigned *seed)
{
    struct lock lock = {.family = rand_r(seed) % FAMILIES};
    lock.type = rand_r(seed) % (LOCK_EXCLUSIVE + 1);
    lock.handle = lock.owner = (uint64_t)rand_r(seed) % OWNERS;
    lock.first = (uint64_t)rand_r(seed) % BYTES;
    lock.last = lock.first + (uint64_t)rand_r(seed) % (BYTES - lock.first);
    return lock;
}

static bool is_blocked(const struct plain_table *plain, const struct lock *lock)
{
    bool blocked = false;
    for (uint64_t owner = 0; owner < OWNERS; owner++) {
        for (uint64_t at = lock->first; owner != lock->owner && at <= lock->last; at++)
            blocked |= plain->types[lock->family][owner][at] + lock->type > LOCK_EXCLUSIVE;
    }
    return blocked;
}

static size_t count_runs(const struct plain_table *plain)
{
    size_t runs = 0;
    for (size_t row = 0; row < (size_t)FAMILIES * OWNERS; row++) {
        const enum lock_type *types = plain->types[row / OWNERS][row % OWNERS];
        for (size_t at = 0; at < BYTES; at++)
            runs += types[at] != LOCK_NONE && (at == 0 || types[at - 1] != types[at]);
    }
    return runs;
}

static void ranges_split_and_join_as_a_table_of_bytes_says(void **state)
{
    struct lock_table table = {0};
    struct plain_table plain = {0};
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        const struct lock lock = random_lock(&seed);
        const bool blocked = is_blocked(&plain, &lock);
        assert_int_equal(lock_table_conflict(&table, &lock) != NULL, blocked);
        if (blocked)
            continue;
        lock_table_set(&table, &lock);
        for (uint64_t at = lock.first; at <= lock.last; at++)
            plain.types[lock.family][lock.owner][at] = lock.type;
        assert_int_equal(table.count, count_runs(&plain));
    }
    lock_table_free(&table);
}

static void a_handle_takes_only_its_own_locks_with_it(void **state)
{
    struct lock_table table = {0};
    lock_table_set(&table, &(struct lock){.type = LOCK_SHARED, .handle = 1, .last = 9});
    lock_table_set(&table,
                   &(struct lock){.type = LOCK_SHARED, .handle = 2, .first = 5, .last = INT64_MAX});
    lock_table_close(&table, 1);
    assert_int_equal(table.count, 1);
    assert_int_equal(table.locks[0].first, 5);
    lock_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_split_and_join_as_a_table_of_bytes_says),
        cmocka_unit_test(a_handle_takes_only_its_own_locks_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
