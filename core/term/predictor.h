/*
 * Predictive echo: what the cursor's row will be once the keys on their way have been echoed.
 * It only reads the mirror, does no I/O, and is told the time.
 *
 * It trusts a line only after a frame has shown a letter or digit at the cursor that the program
 * had read by then. Any other key, a change of the tty's mode, or a row that is not as foretold
 * ends that trust, so a prompt that does not echo never has it.
 */
#pragma once

#include "core/term/sync.h"
#include "core/vt/input.h"

struct predictor;

/* How long after its last key a line that the kernel echoes stays trusted, and is watched. */
enum { PREDICTOR_LINE_TRUST_MS = 5000 };

struct prediction {
    const struct vt_row *row; /* in the cursor's row's place; valid until the next call */
    int column;               /* of the cursor */
    int64_t until;            /* when to ask again */
};

NEVER_NULL struct predictor *predictor_new(void);
void predictor_free(struct predictor *predictor);

/* Every input that is sent, with its number. */
void predictor_input(struct predictor *predictor, uint64_t number, const struct vt_input *input,
                     int64_t now);
/* The host has the input up to this number. */
void predictor_taken(struct predictor *predictor, uint64_t number, int64_t now);
/* After each frame. */
void predictor_frame(struct predictor *predictor, const struct vt_screen *screen,
                     const struct sync_echo *echo, int64_t now);
/* False, leaving `prediction` alone, if there is nothing to show. */
bool predictor_predict(struct predictor *predictor, int64_t now, struct prediction *prediction);
