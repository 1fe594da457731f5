/* The locks that the guest holds for its client. */
#pragma once

#include "guest/service.h"

#include <sys/stat.h>

bool locks_cover(const struct guest *guest, const struct stat *file);
