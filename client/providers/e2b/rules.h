/* Egress policies as E2B writes them. It does no I/O. */
#pragma once

#include "client/egress/egress.h"

#define RULES_EVERYTHING "0.0.0.0/0"

/* Empty for open egress without injections. */
NEVER_NULL cJSON *rules_of(const struct egress *egress);
/*
 * 0 if `network`, which may be NULL, is that policy; else EPERM. A field that the specification
 * lacks gives ERROR_UNKNOWN_PART, unless it is among `accepted`.
 */
int rules_judge(const struct egress *egress, const cJSON *network, const struct strings *accepted,
                struct error *error);
bool rules_use_secret(const cJSON *network, const char *name);
