/* The service's egress policy document, and what it says of a host. NULL is the open policy. */
#pragma once

#include "core/base/error.h"
#include "local/common/json.h"

enum policy_action { POLICY_DENY, POLICY_ALLOW, POLICY_TRANSFORM };

/* It points into the policy. */
struct verdict {
    enum policy_action action;
    bool is_named;        /* a rule grants the host by its exact name */
    const char *rule;     /* the name of the one that decided, or NULL */
    const cJSON *headers; /* of a transformation */
};

/* EINVAL for what the service would refuse too, ENOTSUP for what the proxy cannot enforce. */
int policy_check(const cJSON *policy, struct error *error);

/* These read a checked policy. */

/* Whether it lets everything pass unchanged, so that no proxy is needed. */
bool policy_is_open(const cJSON *policy);
/* Whether it lets nothing pass. */
bool policy_is_closed(const cJSON *policy);
struct verdict policy_judge(const cJSON *policy, const char *host);
