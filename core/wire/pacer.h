/*
 * Chooses how many bytes may be unacknowledged: enough to fill the path, and so few more that a
 * key sent behind them is not kept waiting in some buffer on the way.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PACER_WINDOW_MIN = 64 * 1024,
    PACER_WINDOW_FIRST = 256 * 1024,
    PACER_WINDOW_MAX = 8 * 1024 * 1024,
};

struct pacer {
    size_t window;
    uint64_t shortest_ms; /* the round trip of the empty path */
};

void pacer_init(struct pacer *pacer);

/* Takes a measured round trip. `was_full`: the probe went out behind a whole window. */
void pacer_observe(struct pacer *pacer, uint64_t round_trip_ms, bool was_full);
