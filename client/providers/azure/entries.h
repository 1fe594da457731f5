/* The service's descriptions of files, checked. It does no I/O. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/endpoints.h"

/* Both fail with EPROTO, and then leave nothing to free. */
int entries_parse(const cJSON *info, struct endpoints_entry *entry, struct error *error);
int entries_parse_listing(const cJSON *reply, struct endpoints_listing *listing,
                          struct error *error);
