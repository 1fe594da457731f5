/* Which files the sandbox's processes have open, as /proc shows it. */
#pragma once

#include "core/base/map.h"
#include "core/task/task.h"

#include <sys/stat.h>

/* A zeroed one is ready. It looks when first asked, and again once that look is old. */
struct openers {
    struct map *files;
    int64_t fresh_until;
};

/* This process does not count, and nor do those that it may not look into. */
bool openers_have(struct task *task, struct openers *openers, const struct stat *file);
void openers_free(struct openers *openers);
