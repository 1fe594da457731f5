/* The keys that the proxy adds: a private file for each in `folder`. No error quotes a value. */
#pragma once

#include "local/common/json.h"
#include "local/egress/head_route.h"

/* `values` maps keys to texts. As on the service, the case of an id does not count. */
int secrets_put(const char *folder, const char *id, const cJSON *values, struct error *error);
/* ENXIO if there is none. */
int secrets_delete(const char *folder, const char *id, struct error *error);
NEVER_NULL cJSON *secrets_list(const char *folder);
/* Carries out the header operations of a checked rule, with the values as they are now. */
int secrets_inject(const char *folder, const cJSON *operations, struct head *request,
                   struct error *error);
