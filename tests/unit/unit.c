#include "tests/unit/unit.h"

#include <stdlib.h>

/* Lets the runner report each case by itself. */
static void __attribute__((constructor)) choose_case(void)
{
    cmocka_set_test_filter(getenv("UNIT_CASE"));
}

/* SplitMix64. */
uint64_t unit_random(uint64_t *seed, uint64_t bound)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}
