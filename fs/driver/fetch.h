/* Fetching files whole: small ones, and without the guest all. */
#pragma once

#include "fs/driver/volume.h"
#include "fs/model/remote.h"

/* For a file that is wanted and is not here. It is where the mount shows it. */
void fetch_start(struct node *node, enum access_intent intent);
/* Fetches small files that nobody has asked for yet. */
void fetch_ahead(struct node *const *nodes, size_t count);

/* Requests get their turn at content that was accepted before any pushed change can replace it. */
void fetch_end_query(struct task *task, struct read_query *query);
/* Notes why the file cannot be had. */
void fetch_note_failure(const struct read_query *query, int failure);
