/* This process's environment. */
#pragma once

/* The variable's value, or `fallback` if it is unset or empty. */
const char *env_get(const char *name, const char *fallback);
