/* Carrying out an undo: wholly or not at all, and as a step of its own. Nothing here waits. */
#pragma once

#include "guest/history/scan.h"
#include "guest/history/undo_targets.h"

/*
 * Takes over `intent`, whose contents are stored. It changes nothing if there are obstacles; nor,
 * with EAGAIN, if a path is not as expected. `*made` is the new step, or 0 if none was needed.
 */
int undo_run(struct scan *scan, struct intent intent, bool forces, struct obstacles *obstacles,
             uint64_t *made, struct error *error);
/* Finishes the one that the ledger has, if any. */
void undo_resume(struct scan *scan);
