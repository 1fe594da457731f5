/* Egress policies as the Sandboxes API writes them. It does no I/O. */
#pragma once

#include "client/egress/egress.h"

NEVER_NULL cJSON *policy_of(const struct egress *egress);
/*
 * 0 if the policy that a running sandbox reports (NULL if none) is that one; else EPERM. A field
 * that the specification lacks gives ERROR_UNKNOWN_PART, unless it is among `accepted`.
 */
int policy_judge(const struct egress *egress, const cJSON *policy, const struct strings *accepted,
                 struct error *error);
