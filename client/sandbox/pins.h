/* The paths in a sandbox that the user wants kept in the cache. "" is its root. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Adds them, read afresh from disk. */
int pins_load(const struct sandbox *sandbox, struct strings *paths, struct error *error);
int pins_store(struct task *task, const struct sandbox *sandbox, const struct strings *paths,
               struct error *error);
