/* What --image names in a group: the catalogue's image, one of its own, or one to be imported. */
#pragma once

#include "client/sandbox/kind.h"

int images_check(const char *image, struct error *error);
/* A kind's `prepare`: sets `order->image` to an id, unless the catalogue is meant. */
int images_prepare(struct task *task, struct provider *provider, struct order *order,
                   struct error *error);
