/* What is kept of a sandbox beside its files: its spec, with a version and its time of making. */
#pragma once

#include "core/base/error.h"
#include "local/common/control.h"
#include "local/common/json.h"

/* From a checked create body. */
NEVER_NULL cJSON *record_new(const cJSON *body);
/* The same for one that carries on from the sandbox that `source` describes. */
NEVER_NULL cJSON *record_fork(const cJSON *source, const cJSON *body);
void record_set_image(cJSON *record, enum view view, const cJSON *environment);
enum view record_view(const cJSON *record);
/* Its image's id, or NULL. */
const char *record_image(const cJSON *record);

/* ENOENT if there is none, EPROTO if a newer easel wrote it, EINVAL if it is damaged. */
int record_load(const char *folder, cJSON **record, struct error *error);
/* Gives it the lowest version that can hold it. */
int record_save(const char *folder, cJSON *record, struct error *error);
