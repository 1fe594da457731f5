/*
 * Derives a terminal's status from the best source that its program offers: its reports, then
 * rules on its title and screen, then bells and notifications, then output.
 */
#pragma once

#include "core/term/rules.h"
#include "core/vt/input.h"
#include "core/vt/vt.h"

enum {
    DETECTOR_SCREEN_MS = 150,  /* from a change of the screen until it is read */
    DETECTOR_SEEN_MS = 1000,   /* looking for this long is having seen */
    DETECTOR_ANSWER_MS = 1000, /* a bell this soon after a key in mid-line answers that key */
    DETECTOR_TITLE_MS = 1000,  /* between two titles in the status, since they spin and blink */
};

struct detector;

/* It keeps `status` current, and reads `vt`. Both must outlive it. */
NEVER_NULL struct detector *detector_new(struct vt *vt, const struct rules *rules,
                                         struct term_status *status);
void detector_free(struct detector *detector);

/* After the emulator has taken output. Returns whether that counts as work. */
bool detector_output(struct detector *detector, int64_t now);
/* The user has typed or clicked. */
void detector_input(struct detector *detector, const struct vt_input *input);
/* The program has left the foreground, so what it has said no longer holds. */
void detector_lapse(struct detector *detector);
/* The status is final from here on. */
void detector_exited(struct detector *detector);

/* Returns whether the status has changed since the last call, and sets when to call again. */
bool detector_settle(struct detector *detector, bool is_looked_at, int64_t now, int64_t *next);
