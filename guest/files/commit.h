/* The system calls that give the name `to` to `from`, or with NULL remove it. */
#pragma once

#include "guest/files/look.h"

/* For a name that was free. EAGAIN: it no longer is. */
int commit_to_free_name(struct place to, const struct place *from);
/* Whatever has the name is gone afterwards. */
int commit_blindly(struct place to, const struct place *from);
/*
 * Moves what has the name at that very moment to `aside`, for the caller to look at and remove.
 * Where the file system cannot do that, it commits blindly. EAGAIN: the name had no file any more.
 */
int commit_setting_aside(struct place to, const struct place *from, struct place aside);
