/*
 * Derives a terminal's status from the best source that its program offers: its reports, then
 * rules on its title and screen, then bells and notifications, then output.
 */
#pragma once

#include "core/term/rules.h"
#include "core/vt/input.h"
#include "core/vt/vt.h"

enum {
    JUDGE_SCREEN_MS = 150,  /* from a change of the screen until it is read */
    JUDGE_SEEN_MS = 1000,   /* looking for this long is having seen */
    JUDGE_ANSWER_MS = 1000, /* a bell this soon after a key in mid-line answers that key */
    JUDGE_TITLE_MS = 1000,  /* between two titles in the status, since they spin and blink */
};

struct judge;

/* It keeps `status` current, and reads `vt`. Both must outlive it. */
NEVER_NULL struct judge *judge_new(struct vt *vt, const struct rules *rules,
                                   struct term_status *status);
void judge_free(struct judge *judge);

/* After the emulator has taken output. Returns whether that counts as work. */
bool judge_output(struct judge *judge, int64_t now);
/* The user has typed or clicked. */
void judge_input(struct judge *judge, const struct vt_input *input);
/* The program has left the foreground, so what it has said no longer holds. */
void judge_lapse(struct judge *judge);
/* The status is final from here on. */
void judge_exited(struct judge *judge);

/* Returns whether the status has changed since the last call, and sets when to call again. */
bool judge_settle(struct judge *judge, bool is_looked_at, int64_t now, int64_t *next);
