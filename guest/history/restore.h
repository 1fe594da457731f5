/* Putting stored captures into the tree. Each of these can be run again after a crash. */
#pragma once

#include "guest/history/ledger.h"

enum restore_manner {
    RESTORE_ALL,  /* stops at a path that fails, or is not as expected */
    RESTORE_REST, /* the same, but passes over a path that somebody has changed since */
    RESTORE_BACK, /* from what is wanted to what was expected, as far as that can be done */
};

/* EAGAIN for a path that is not as expected. */
int restore_run(int root, struct blobs *blobs, const struct intent *intent,
                enum restore_manner manner, struct error *error);
