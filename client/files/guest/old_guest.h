/*
 * Changes through a guest of the first release, as a gateway's image may still have. Its own way of
 * applying them would take a number that comes out of order for done, so it runs apply.sh instead.
 */
#pragma once

#include "client/files/guest/guest.h"

/* For a batch that is not empty. It neither checks the machine nor waits for events. */
int old_guest_apply(struct task *task, struct guest_files *files, const struct access *access,
                    struct files_batch *batch, struct error *error);
