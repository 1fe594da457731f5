/* Moving what a journal can no longer deliver to the conflicts. */
#pragma once

#include "fs/store/conflicts.h"
#include "fs/store/journal.h"

int salvage_body(struct conflict_owner owner, const struct journal *journal, uint64_t body,
                 const char *path, struct error *error);
/* The data of a change, which stays in the journal. */
int salvage_record(struct conflict_owner owner, const struct journal *journal,
                   const struct record *record, const char *path, struct error *error);
/*
 * For a journal that was just opened: the bodies that no record refers to. Those with a label are
 * what a crash left flushed but unpublished, or what is left of a damaged record. The rest go.
 */
int salvage_strays(struct conflict_owner owner, struct journal *journal, struct error *error);
/* Empties it. A save goes under the name that the renames after it would have given it. */
int salvage_all(struct conflict_owner owner, struct journal *journal, struct error *error);
