/* What follows from sending a change. */
#pragma once

#include "fs/model/pending.h"

/* It is about to be sent. Returns what to send, without `body`; the strings are borrowed. */
struct file_operation settle_begin(struct model *model, struct change *change);
/* It got no answer. Unless it `may_have_run`, the sandbox stopped before it. */
void settle_unanswered(struct change *change, bool may_have_run);
/* It is removed, parked, or passed on to be collected. */
void settle_result(struct model *model, struct change *change, const struct file_result *result);
/* Its body is not what was saved. It is not sent, and the sandbox is asked whether it once was. */
int settle_damaged(struct model *model, struct change *change);
/* Drops those that are held, or with `all` any not being sent. Their data becomes conflicts. */
int settle_give_up_many(struct model *model, bool all);
/* A ranged save was refused, and is to be sent again with this whole body, which it takes over. */
int settle_make_whole(struct model *model, struct change *change, uint64_t body, uint64_t hash);
