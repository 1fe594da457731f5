/* The keys of a provider section: those of every type, and how a type describes its own. */
#pragma once

#include "client/settings/forms.h"
#include "client/settings/settings.h"

struct key {
    const char *name;
    const struct form *form;
    size_t offset;
    bool is_own; /* the offset is into `own`, not into struct provider_settings */
};

/* clang-format off */
#define KEY(name, form, field) {name, &(form), offsetof(struct provider_settings, field), false}
#define OWN_KEY(name, form, type, field) {name, &(form), offsetof(type, field), true}
/* clang-format on */

/* The keys of a type whose sandboxes have users and an egress policy. */
#define KEYS_OF_SANDBOXES                                                                          \
    KEY("user", form_word, user), KEY("egress", form_egress, egress),                              \
        KEY("egress_accept", form_words, egress_accept)

/* What provider there is when the settings name none. */
struct implied_provider {
    const char *name; /* NULL: none of this type */
    const char *source;
    int (*is_set_up)(bool *is_set_up, struct error *error); /* NULL: always */
    bool (*has_sandboxes)(void); /* NULL where only asking a service would tell */
};

struct provider_type {
    const char *name;
    const struct key *keys; /* ends with a zeroed one */
    size_t own_size;
    bool can_lack_guest;
    /* Sets the defaults that depend on no other key. May be NULL, as may `finish`. */
    void (*start)(struct provider_settings *provider);
    /* Sets the rest, and fails if a needed key is missing. */
    int (*finish)(struct provider_settings *provider, struct error *error);
    struct implied_provider implied;
};

/* The table in client/providers/kinds.c. It ends with NULL. */
extern const struct provider_type *const provider_types[];

int keys_parse_type(const char *value, const struct provider_type **type, struct error *error);
void keys_start(struct provider_settings *provider, const struct provider_type *type);
int keys_set(struct provider_settings *provider, const char *name, const char *value,
             struct error *error);
int keys_finish(struct provider_settings *provider, struct error *error);
void keys_free(struct provider_settings *provider);
/* For a type's `finish`. */
int keys_require(bool is_set, const char *key, struct error *error);
