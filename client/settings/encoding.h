/* Text files as editors on any system save them. */
#pragma once

#include "core/base/error.h"

/* Gives UTF-8 with LF line ends, no BOM and plain spaces. UTF-16 is known by its BOM. */
int encoding_normalize(const char *bytes, size_t length, char **text, struct error *error);
