/* Short ways to read JSON. Each takes NULL for an object that is absent. */
#pragma once

#include "core/base/buf.h"

#include <cjson/cJSON.h>
#include <stdbool.h>

/* Each gives NULL, false or `fallback` for a member that is absent, null or of another type. */
cJSON *json_member(const cJSON *object, const char *name);
const char *json_text(const cJSON *object, const char *name);
bool json_flag(const cJSON *object, const char *name);
int json_integer(const cJSON *object, const char *name, int fallback);

/* Sets a member to a copy of `value`, or removes it if that is NULL. */
void json_set_copy(cJSON *object, const char *name, const cJSON *value);
/* Adds any bytes as a string, with U+FFFD for each that is not UTF-8. */
void json_add_lossy_text(cJSON *object, const char *name, const struct buf *bytes);
