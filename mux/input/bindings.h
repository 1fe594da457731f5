/* Which key runs which command. */
#pragma once

#include "core/base/error.h"
#include "core/vt/key.h"

struct binding {
    struct vt_key key;
    bool direct;  /* without the prefix */
    bool repeats; /* for a moment it works again without the prefix */
    char *command;
};

struct bindings {
    struct binding *items;
    size_t count;
    size_t capacity;
};

void bindings_add_defaults(struct bindings *bindings);
void bindings_free(struct bindings *bindings);
/* Checks and copies the command. "none", or an empty one, frees the key. */
int bindings_set(struct bindings *bindings, const struct binding *binding, struct error *error);
/* Valid until the next change; or NULL. */
const struct binding *bindings_find(const struct bindings *bindings, struct vt_key key,
                                    bool direct);

/* Leaves `*key` alone on failure. */
int bindings_parse_key(const char *name, struct vt_key *key, struct error *error);

static inline bool bindings_same_key(struct vt_key a, struct vt_key b)
{
    return a.code == b.code && a.modifiers == b.modifiers;
}
