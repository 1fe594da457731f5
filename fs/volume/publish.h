/* How a revision ends: as a save in the journal, or thrown away if a write to it failed. */
#pragma once

#include "fs/volume/volume.h"

/* Starts publishing the appends that have gone quiet. */
void publish_start(struct volume *volume);
/* Enters the revision, if there is one, in the journal. */
int publish_revision(struct node *node);
/* The last handle that could write has gone, or the last of all. */
void publish_finish(struct node *node);
/* Whether a revision that nobody can write to has failed to enter the journal. It tries again. */
bool publish_any_stuck(struct volume *volume);
/* The mount is ending. What is closed is published, and the rest is left for the conflicts. */
void publish_leave_all(struct volume *volume, bool all_closed);
/* Whether a close may be on its way. */
bool publish_any_closing(const struct volume *volume);
