/* Laying the changes that an earlier mount left over what it knew of the sandbox. */
#pragma once

#include "fs/model/pending.h"

/* Takes over the record. They come in the journal's order. */
void restore_change(struct model *model, const struct record *record);
