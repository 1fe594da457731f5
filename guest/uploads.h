/* Files that the user hands to a program. They are kept outside the root, and not for ever. */
#pragma once

#include "guest/service.h"

service_fn uploads_serve;
/* Removes those that are too old, and then the oldest until `room` more bytes would fit. */
void uploads_expire(const char *store, uint64_t room);
