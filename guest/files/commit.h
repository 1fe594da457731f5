/* The system calls that give a step's path to `from`, or with NULL remove it. */
#pragma once

#include "guest/files/step.h"

/* For a name that was free. EAGAIN: it no longer is. */
int commit_to_free_name(const struct step *step, const char *from);
/* Whatever has the name is gone afterwards. */
int commit_blindly(const struct step *step, const char *from);
/*
 * Moves what has the name at that very moment to `aside`, for the caller to look at and remove.
 * Where the file system cannot do that, it commits blindly. EAGAIN: the name had no file any more.
 */
int commit_setting_aside(const struct step *step, const char *from, const char *aside);
