/* Where the guest keeps things in a sandbox. Each path returned is the caller's to free. */
#pragma once

#include "core/base/error.h"

#include <stdint.h>

/* Set by a gateway whose container is a new machine each time it starts. */
#define FOLDERS_MACHINE_VARIABLE "EASEL_MACHINE"

NEVER_NULL char *folders_program(void);
/* For sockets. It is private, apart for each sandbox name, and outside `root` wherever it can be.
 */
int folders_runtime(const char *sandbox, const char *root, char **path, struct error *error);
/* The store of core/files/operation.h, or NULL. */
char *folders_store(const char *root);
/* A random number that lasts as long as `store` does; 0 if it cannot be recorded. */
uint64_t folders_machine(const char *store);

/* Removes the files with this prefix that have not changed for so long. */
void folders_sweep(const char *folder, const char *prefix, int64_t age_s);
