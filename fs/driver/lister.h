/* One request for the listings of some directories, whose answers go to the model. */
#pragma once

#include "fs/driver/volume.h"
#include "fs/model/remote.h"

struct lister {
    struct volume *volume;
    enum access_intent intent;
    struct query query;
    struct node **nodes; /* held */
    size_t count;
    size_t capacity;
    size_t required;
    size_t extra_entries;
    /* If not NULL, it is called at the end. */
    void (*ended)(const struct lister *lister, bool succeeded);
};

NEVER_NULL struct lister *lister_new(struct volume *volume, enum access_intent intent);
/* The required directories are added before the optional ones. */
void lister_require(struct lister *lister, struct node *node);
void lister_add(struct lister *lister, struct node *node);
/* A task; it frees its argument, which is the lister. */
void lister_run(struct task *task, void *argument);
