/* What a provider has lately allowed a sandbox to reach, and refused. */
#pragma once

#include "client/sandbox/sandbox.h"

enum { DECISIONS_LIMIT = 1000 };

/* All requests for one host that met the same answer. */
struct decision {
    char *host; /* the sandbox chose it, so it may be any text */
    bool allowed;
    int64_t time; /* of the latest, by clock_wall_ms; 0 where it is not known */
    uint32_t count;
};

struct decisions {
    struct decision *items;
    size_t count;
};

/*
 * Newest first. It wakes nothing, and so may fail with SANDBOX_IS_ASLEEP. Free them whatever the
 * result.
 */
int decisions_get(struct task *task, struct sandbox *sandbox, struct decisions *decisions,
                  struct error *error);
void decisions_free(struct decisions *decisions);
/* For a kind: one request. */
void decisions_add(struct decisions *decisions, const char *host, bool allowed, int64_t time);
