/* What every file service starts from. */
#pragma once

#include "core/link/records.h"
#include "guest/service.h"

struct call {
    struct guest *guest;
    struct records records;
    int root; /* opened afresh for each call, since it may have been replaced */
};

typedef int call_fn(struct task *task, struct call *call, struct error *error);

/* Runs `serve`, then sends what it has left unsent. */
int call_run(struct task *task, struct guest *guest, struct channel *channel, call_fn *serve,
             struct error *error);
/* Fails unless the record was read to its end without a fault. */
int call_check(const struct unpack *record, struct error *error);
/* A path for the *at calls, to which "" means nothing. */
NEVER_NULL const char *call_at(const char *path);
NEVER_NULL const char *call_store(const struct guest *guest);
/* A folder of the store, made if missing. */
NEVER_NULL char *call_store_folder(const struct guest *guest, const char *name);
