/* The images that the local host has unpacked, or is to. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct kind_images unpacked_images;

int unpacked_check(const char *image, struct error *error);
/* A kind's `prepare`: sets `order->image` to an id, unless the machine's programs are meant. */
int unpacked_prepare(struct task *task, struct provider *provider, struct order *order,
                     struct error *error);
