/* What every unit test includes first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Seeded numbers for property tests: from 0 to `bound` - 1. */
uint64_t unit_random(uint64_t *seed, uint64_t bound);
