/* What changed on a screen since one reader last looked. Each reader keeps its own record. */
#pragma once

#include "core/vt/screen.h"

/* All zero has seen nothing. */
struct vt_damage {
    uint64_t *stamps;
    int rows;
    int columns;
    uint64_t last_stamp;
};

/* The rows from `top` to `bottom` inclusive moved up by `count`, or down if it is negative. */
struct vt_scroll {
    int top;
    int bottom;
    int count;
};

void vt_damage_free(struct vt_damage *damage);

/* Makes every row count as changed. */
void vt_damage_reset(struct vt_damage *damage);

/*
 * Finds the one scroll that saves most rows, and records that the reader has done it: the rows
 * that it uncovers count as changed. Optional; call it before taking rows.
 */
bool vt_damage_take_scroll(struct vt_damage *damage, const struct vt_screen *screen,
                           struct vt_scroll *scroll);

/* Whether the row changed; from now on it counts as seen. */
bool vt_damage_take_row(struct vt_damage *damage, const struct vt_screen *screen, int row);
