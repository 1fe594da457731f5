/* Reading a list in either shape: a bare array, or pages of {"value", "nextLink"}. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/provider.h"

enum { PAGES_LIMIT = 2000 };

struct pages {
    const char *path;
    int (*item)(void *context, cJSON *item, struct error *error);
    void *context;
    const char *const *optional; /* as in struct call */

    /* Results. */
    size_t count;
    bool was_linked; /* it had the shape with links, and all of them were followed */
};

int pages_read(struct task *task, struct provider *provider, struct pages *pages,
               struct error *error);
