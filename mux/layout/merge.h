/*
 * Bringing together what two screens have done to one session, window by window. It does no I/O.
 * A window's shape is all of it but the focus and the zoom, which each screen has for itself.
 */
#pragma once

#include "client/base/json.h"

/* Gives keys to the windows and panes of a record that was saved without. */
void merge_give_keys(cJSON *record);
/*
 * `theirs`, with what has changed from `base` to `ours`. Where both have changed a window ours
 * wins, and a pane that only they have added gets a window of its own.
 */
NEVER_NULL cJSON *merge_records(const cJSON *base, const cJSON *ours, const cJSON *theirs);
/* Of records or of windows. Either may be NULL. */
bool merge_same_shape(const cJSON *a, const cJSON *b);
bool merge_same_text(const cJSON *a, const cJSON *b);
