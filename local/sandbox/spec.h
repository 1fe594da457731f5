/*
 * What a sandbox is asked to be, in the service's JSON. The checks give EINVAL for what the service
 * would refuse too, and ENOTSUP for what only a real service can do.
 */
#pragma once

#include "core/base/error.h"
#include "local/common/json.h"

int spec_check_create(const cJSON *body, struct error *error);
/* Each of these takes NULL for a part that is left out. */
int spec_check_lifecycle(const cJSON *lifecycle, struct error *error);
int spec_check_environment(const cJSON *environment, struct error *error);
int spec_check_user(const char *user, struct error *error);

/* These read a checked spec. */

NEVER_NULL cJSON *spec_default_lifecycle(void);
/* 0 where it never suspends by itself. */
int64_t spec_idle_ms(const cJSON *spec);
bool spec_keeps_memory(const cJSON *spec);
/* The id of its "diskImage" or "snapshot", or NULL. */
const char *spec_source(const cJSON *spec, const char *kind);
NEVER_NULL const char *spec_hostname(const cJSON *spec);
/* `filter` is "k=v,k2=v2", or empty. */
bool spec_has_labels(const cJSON *spec, const char *filter);
