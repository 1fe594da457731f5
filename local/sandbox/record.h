/* What is kept of a sandbox beside its files: its spec, with a version and its time of making. */
#pragma once

#include "core/base/error.h"
#include "local/common/json.h"

/* From a checked create body. */
NEVER_NULL cJSON *record_new(const cJSON *body);
/* ENOENT if there is none, EPROTO if a newer easel wrote it, EINVAL if it is damaged. */
int record_load(const char *folder, cJSON **record, struct error *error);
int record_save(const char *folder, const cJSON *record, struct error *error);
/* Adds a time in the service's form. */
void record_add_time(cJSON *object, const char *name, int64_t wall_ms);
