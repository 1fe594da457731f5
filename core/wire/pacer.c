#include "core/wire/pacer.h"

/* Scheduling alone delays a probe by this much, so less is not taken for a queue. */
enum { JITTER_MS = 15 };

void pacer_init(struct pacer *pacer)
{
    *pacer = (struct pacer){.window = PACER_WINDOW_FIRST, .shortest_ms = UINT32_MAX};
}

void pacer_observe(struct pacer *pacer, uint64_t round_trip_ms, enum pacer_load load)
{
    if (load == PACER_EMPTY || round_trip_ms < pacer->shortest_ms)
        pacer->shortest_ms = round_trip_ms;
    if (load != PACER_FULL)
        return;

    uint64_t allowed_ms = pacer->shortest_ms / 2 + JITTER_MS;
    uint64_t queued_ms = round_trip_ms - pacer->shortest_ms;
    uint64_t window = pacer->window;
    if (queued_ms <= allowed_ms / 2)
        window *= 2;
    else
        window = window * (pacer->shortest_ms + allowed_ms) / round_trip_ms;

    if (window < PACER_WINDOW_MIN)
        window = PACER_WINDOW_MIN;
    pacer->window = window > PACER_WINDOW_MAX ? PACER_WINDOW_MAX : window;
}
