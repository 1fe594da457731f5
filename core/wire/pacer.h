/*
 * Chooses how many bytes may be unacknowledged: enough to fill the path, and so few more that a
 * key sent behind them is not kept waiting in some buffer on the way.
 */
#pragma once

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

/* How much of our own was on the path when a probe went out. */
enum pacer_load { PACER_EMPTY, PACER_PART, PACER_FULL, PACER_LOADS };

/* Takes a measured round trip. That of an empty path replaces the last, as paths change. */
void pacer_observe(struct pacer *pacer, uint64_t round_trip_ms, enum pacer_load load);
