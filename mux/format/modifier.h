/* What stands before the colon in #{MODIFIER:...}. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

/* The length of the one that `text` starts with, up to its ";" or ":"; 0 if there is none. */
size_t modifier_length(const char *text);
/* Applies b, d, =N, pN or s/FROM/TO/. Others change nothing. */
void modifier_apply(const char *modifier, struct buf *value);
/* ==, !=, <, >, <=, >=, ||, && and m take two operands. */
bool modifier_is_test(const char *modifier);
bool modifier_test(const char *modifier, const char *left, const char *right);
bool modifier_is_true(const char *value);
