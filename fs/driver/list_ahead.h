/* Noticing a program that goes through directories, and listing the next ones before it asks. */
#pragma once

#include "fs/driver/lister.h"

NEVER_NULL struct list_ahead *list_ahead_new(void);
void list_ahead_free(struct list_ahead *ahead);

/* Adds what else is worth asking for to the request for a directory that a program needs. */
void list_ahead_widen(struct lister *lister, bool for_readdir);
/* A directory whose listing is at hand is being read. */
void list_ahead_note_readdir(struct node *directory, const struct demand *demand);
/* Lists a directory that was looked up, so that a watch on it works even if nobody reads it. */
void list_ahead_note_lookup(const struct dentry *name);
/* Whether its first listing may be on its way. If it is not, it is asked for afterwards. */
bool list_ahead_defer(struct node *directory);
