/*
 * When a viewer may have its next frame. After input or a quiet moment that is at once; in a flood
 * frames grow further apart, and stop while too much is unacknowledged. So the link never holds a
 * backlog for Ctrl-C to wait behind, and a stalled client costs nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACER_FRAMES_MAX = 32 };

/* A zeroed one is ready. */
struct pacer {
    struct {
        size_t size;
        int64_t sent;
    } flying[PACER_FRAMES_MAX];
    size_t oldest;
    size_t count;
    size_t bytes;
    int64_t last_sent;
    size_t last_size;
    int64_t gap;
    int64_t not_before;
    int favoured; /* frames that may pass the window, because they answer a key */
};

/* CLOCK_NEVER until an acknowledgement comes. */
int64_t pacer_next_frame(const struct pacer *pacer);
void pacer_sent(struct pacer *pacer, size_t size, int64_t now);
void pacer_acknowledged(struct pacer *pacer);
void pacer_typed(struct pacer *pacer, int64_t now);
/* Whether the last frame was large, and has only just left. */
bool pacer_is_flooding(const struct pacer *pacer, int64_t now);
/* The next frames may pass the window. */
void pacer_favour(struct pacer *pacer);
/* When the oldest unacknowledged frame was sent; CLOCK_NEVER if there is none. */
int64_t pacer_unanswered_since(const struct pacer *pacer);
