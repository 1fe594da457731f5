/* Bringing whole trees into the cache: one round of the pinner. */
#pragma once

#include "fs/driver/volume.h"

struct pin_round {
    struct volume *volume;
    int32_t asker;  /* the process for which the sandbox may be woken; else 0 */
    uint64_t round; /* rises by one */

    struct node **nodes; /* held: the trees' files that have bytes */
    size_t count;
    size_t capacity;
    struct error trouble; /* the first */
};

/* Lists what is not known or not fresh, as far as it can, and fills in the files. */
void pin_round_list(struct task *task, struct pin_round *pin_round, const struct strings *paths);
/* Fetches what the cache lacks of them. `*done` grows by the size of each. */
void pin_round_fetch(struct task *task, struct pin_round *pin_round, uint64_t *done);
void pin_round_free(struct pin_round *pin_round);
