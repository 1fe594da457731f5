/* Short ways to read JSON. Each takes NULL for an object that is absent. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

#include <cjson/cJSON.h>
#include <stdbool.h>

/* Each gives NULL, false or `fallback` for a member that is absent, null or of another type. */
cJSON *json_member(const cJSON *object, const char *name);
const char *json_text(const cJSON *object, const char *name);
bool json_flag(const cJSON *object, const char *name);
int json_integer(const cJSON *object, const char *name, int fallback);
/* The first item of a list or object, or NULL. */
const cJSON *json_first(const cJSON *list);

/* Sets a member to a copy of `value`, or removes it if that is NULL. */
void json_set_copy(cJSON *object, const char *name, const cJSON *value);
/* Adds any bytes as a string, with U+FFFD for each that is not UTF-8. */
void json_add_lossy_text(cJSON *object, const char *name, const struct buf *bytes);
/* Adds a time in the service's form. */
void json_add_time(cJSON *object, const char *name, int64_t wall_ms);

/* ENOENT if there is none, EPROTO if its version is above `newest`, EINVAL if it is damaged. */
int json_read_file(const char *path, int newest, cJSON **document, struct error *error);
int json_write_file(const char *path, const cJSON *document, struct error *error);
