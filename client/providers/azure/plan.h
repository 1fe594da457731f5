/* Turning an order into the body of a create. It does no I/O. */
#pragma once

#include "client/sandbox/kind.h"

/*
 * `order->image` is the id of a disk image. A size and an open policy are in it only if they were
 * asked for.
 */
NEVER_NULL cJSON *plan_body(const struct order *order);
/* Adds the size, which is one core by default. */
void plan_add_resources(cJSON *body, const struct sandbox_plan *plan);
