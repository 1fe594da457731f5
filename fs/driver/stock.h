/* Bringing whole trees into the cache: one round of the pinner. */
#pragma once

#include "fs/driver/volume.h"

struct stock {
    struct volume *volume;
    int32_t asker;  /* the process for which the sandbox may be woken; else 0 */
    uint64_t round; /* rises by one */

    struct node **nodes; /* held: the trees' files that have bytes */
    size_t count;
    size_t capacity;
    struct error trouble; /* the first */
};

/* Lists what is not known or not fresh, as far as it can, and fills in the files. */
void stock_list(struct task *task, struct stock *stock, const struct strings *paths);
/* Fetches what the cache lacks of them. `*done` grows by the size of each. */
void stock_fetch(struct task *task, struct stock *stock, uint64_t *done);
void stock_free(struct stock *stock);
