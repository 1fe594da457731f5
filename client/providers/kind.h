/* What differs between types of provider. */
#pragma once

#include "client/link/dial.h"
#include "client/sandbox/report.h"

struct provider_kind {
    uint32_t abilities; /* a bit for each enum provider_ability */
    int (*list)(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error);
    /* One that does not exist is reported as SANDBOX_GONE. */
    int (*look)(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error);
    /* Returns when the provider has accepted it. Needed with PROVIDER_DELETE. */
    int (*remove)(struct task *task, struct sandbox *sandbox, struct error *error);
    bool (*is_up)(const struct provider *provider); /* for client/providers/single.h */
    struct dialler dialler;
};

const struct provider_kind *kind_of(enum provider_type type);
