/* Which directories' listings can be relied on. */
#pragma once

#include "fs/model/model.h"

/* It stops counting as watched, also by a listing that is under way, and is to be listed again. */
void watch_doubt(struct node *directory, enum doubt doubt);
/* The same for it and all below it, whose changes are no longer reported. */
void watch_lose(struct node *top);
/* DOUBT_WRONG for the last known directory on the way to `path`. */
void watch_doubt_path(struct model *model, const char *path);
bool watch_holds(const struct node *directory);
