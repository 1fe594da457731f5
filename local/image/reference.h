/* What names an image: a registry's name such as debian:12, or any of skopeo's forms. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>

int reference_check(const char *reference, struct error *error);
/* In skopeo's form. */
NEVER_NULL char *reference_for_skopeo(const char *reference);
/* Whether it names a registry on this machine's loopback, which may speak plain HTTP. */
bool reference_is_on_loopback(const char *reference);
/* A text that changes when the file that it names does; empty for a registry. */
NEVER_NULL char *reference_stamp(const char *reference);
