/* Moving what a journal can no longer deliver to the conflicts. */
#pragma once

#include "fs/store/conflicts.h"
#include "fs/store/journal.h"

/* `body` may be 0, for an empty file. */
int salvage_body(struct conflict_owner owner, const struct journal *journal, uint64_t body,
                 enum conflict_kind kind, const char *path, struct error *error);
/* For a journal that was just opened: what a crash left flushed but unpublished. */
int salvage_revisions(struct conflict_owner owner, struct journal *journal, struct error *error);
/*
 * Gives up the first of these records. A save goes under the name that the renames among the others
 * would have given it.
 */
int salvage_record(struct conflict_owner owner, struct journal *journal,
                   const struct journal_record *const *records, size_t count, struct error *error);
int salvage_all(struct conflict_owner owner, struct journal *journal, struct error *error);
