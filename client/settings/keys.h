/* The keys of a provider section. */
#pragma once

#include "client/settings/settings.h"

int keys_parse_type(const char *value, enum provider_type *type, struct error *error);
/* Gives a provider of a known type the defaults that depend on no other key. */
void keys_start(struct provider_settings *provider);
int keys_set(struct provider_settings *provider, const char *key, const char *value,
             struct error *error);
/* Fills in the remaining defaults, and fails if a needed key is missing. */
int keys_finish(struct provider_settings *provider, struct error *error);
void keys_free(struct provider_settings *provider);
