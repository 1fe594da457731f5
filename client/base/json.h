/* cJSON for untrusted text, and the small versioned JSON files that the client keeps. */
#pragma once

#include "core/base/error.h"

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>

enum { JSON_VALUE_LIMIT = 1500000 }; /* a value costs about 100 bytes once parsed */

/* NULL unless all of `text` is one JSON value, made of at most JSON_VALUE_LIMIT values. */
cJSON *json_parse(const char *text, size_t length);
NEVER_NULL char *json_print(const cJSON *value);

/* `object` may be NULL or no object. Keys match in any case, and null counts as absent. */
cJSON *json_get(const cJSON *object, const char *key);
/* NULL unless it is a string. */
const char *json_text(const cJSON *object, const char *key);
/* A number, or a string of digits, within 2^53 of zero; else `fallback`. */
int64_t json_integer(const cJSON *object, const char *key, int64_t fallback);
/* A time of RFC 3339, as by clock_wall_ms; 0 unless it is one. */
int64_t json_time(const cJSON *object, const char *key);
bool json_is_true(const cJSON *object, const char *key);
/* Whether it is that word, in any case. */
bool json_says(const cJSON *object, const char *key, const char *word);
/* Detaches the member; NULL if it is absent. */
cJSON *json_take(cJSON *object, const char *key);
/* Whether the printed form of `value` has `text` in it, in any case. */
bool json_mentions(const cJSON *value, const char *text);
/* Replaces the member, taking over `value`; NULL removes it. */
void json_set(cJSON *object, const char *key, cJSON *value);
/* NULL is null. */
void json_add_text(cJSON *object, const char *key, const char *text);
/* Appends an empty object to the array `key`, which is made if missing. */
NEVER_NULL cJSON *json_append_object(cJSON *object, const char *key);

/* ENOENT if it is missing; EPROTONOSUPPORT if its "version" is newer than `version`. */
int json_load(const char *path, int64_t version, cJSON **object, struct error *error);
int json_store(const char *path, int64_t version, cJSON *object, struct error *error);
