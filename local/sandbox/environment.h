/* What a sandbox's programs are told: their variables, and the files that those name. */
#pragma once

#include "local/jail/jail.h"
#include "local/proxy/proxy.h"

/* A list of NAME=VALUE. `further` maps names to values, and may be NULL. */
NEVER_NULL cJSON *environment_list(const cJSON *record, const struct jail *jail,
                                   const struct proxy *proxy, const cJSON *further);
/* Writes the files. One that the sandbox has made unwritable is its own loss. */
void environment_provision(struct task *task, const cJSON *record, struct jail *jail,
                           const struct proxy *proxy);
