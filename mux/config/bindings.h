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
/* Whether a command is "none" or empty, and so frees its key. */
bool bindings_is_nothing(const char *command);
/* Copies the command. */
void bindings_set(struct bindings *bindings, const struct binding *binding);
/* Valid until the next change; or NULL. */
const struct binding *bindings_find(const struct bindings *bindings, struct vt_key key,
                                    bool direct);

/* Leaves `*key` alone on failure. */
int bindings_parse_key(const char *name, struct vt_key *key, struct error *error);

static inline bool bindings_same_key(struct vt_key a, struct vt_key b)
{
    return a.code == b.code && a.modifiers == b.modifiers;
}
