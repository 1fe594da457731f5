#include "core/term/pacer.h"

#include "core/base/clock.h"
#include "core/base/mem.h"

enum {
    WINDOW = 16 * 1024,
    FAVOURED_WINDOW = 64 * 1024,
    FAVOURED_FRAMES = 4,
    GAP_MAX_MS = 25,
    FLOOD_FRAME = 2048,
    FLOOD_END_MS = 4,
};

int64_t pacer_next_frame(const struct pacer *pacer)
{
    bool favoured = pacer->favoured > 0;
    size_t frames = favoured ? PACER_FRAMES_MAX : PACER_FRAMES_MAX / 2;
    /* The next frame is likely to be as large as the last, and must fit too. */
    const bool is_full = favoured ? pacer->bytes >= FAVOURED_WINDOW
                                  : pacer->count > 0 && pacer->bytes + pacer->last_size >= WINDOW;
    if (pacer->count >= frames || is_full)
        return CLOCK_NEVER;
    return LARGER(pacer->last_sent + pacer->gap / 2, pacer->not_before);
}

void pacer_sent(struct pacer *pacer, size_t size, int64_t now)
{
    size_t slot = (pacer->oldest + pacer->count++) % PACER_FRAMES_MAX;
    pacer->flying[slot].size = size;
    pacer->flying[slot].sent = now;
    pacer->bytes += size;
    pacer->favoured -= pacer->favoured > 0;
    /* `gap` is in half milliseconds, so that the second frame of a burst does not wait either. */
    bool rested = now - pacer->last_sent > pacer->gap + GAP_MAX_MS;
    pacer->gap = rested || pacer->gap == 0 ? 1 : SMALLER(pacer->gap * 2, 2 * GAP_MAX_MS);
    pacer->last_sent = now;
    pacer->last_size = size;
}

void pacer_acknowledged(struct pacer *pacer)
{
    if (pacer->count == 0)
        return;
    pacer->bytes -= pacer->flying[pacer->oldest].size;
    pacer->oldest = (pacer->oldest + 1) % PACER_FRAMES_MAX;
    pacer->count--;
}

/* The gap says nothing here: frames that fill the window wait for it, and seem to follow a rest. */
bool pacer_is_flooding(const struct pacer *pacer, int64_t now)
{
    return pacer->last_size >= FLOOD_FRAME && now - pacer->last_sent <= 4 * GAP_MAX_MS;
}

void pacer_favour(struct pacer *pacer)
{
    pacer->favoured = FAVOURED_FRAMES;
}

void pacer_typed(struct pacer *pacer, int64_t now)
{
    /* If this is Ctrl-C, the prompt should not queue behind frames of the flood's last lines. */
    if (pacer->gap == 2 * GAP_MAX_MS && pacer_is_flooding(pacer, now))
        pacer->not_before = now + FLOOD_END_MS;
    pacer->gap = 0;
    pacer_favour(pacer);
}

int64_t pacer_unanswered_since(const struct pacer *pacer)
{
    return pacer->count > 0 ? pacer->flying[pacer->oldest].sent : CLOCK_NEVER;
}
