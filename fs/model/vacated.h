/* An editor saves by renaming the old version away, and that is still a save over the path. */
#pragma once

#include "fs/model/pending.h"

/* Before the file at `from` is renamed to a free name. */
void vacated_note(const struct dentry *from);
/* Whether `name` was just vacated. If so, the sandbox compares the old version with its base. */
bool vacated_compare(const struct dentry *name, struct node *successor,
                     const struct author *author);
