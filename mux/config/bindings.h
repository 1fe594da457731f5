/* Which key runs which command. */
#pragma once

#include "core/base/error.h"
#include "core/vt/key.h"

/* Other tables are the user's own, for switch-client -T. */
#define BINDINGS_PREFIX "prefix"
#define BINDINGS_ROOT "root" /* keys that need no prefix */
#define BINDINGS_COPY_VI "copy-mode-vi"
#define BINDINGS_COPY_EMACS "copy-mode"

/* Not a key, but bound like one. */
#define BINDINGS_DRAG_END ((struct vt_key){VT_KEY_F12 + 1, 0})

struct binding {
    struct vt_key key;
    char *table;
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
/* Copies the texts. In copy mode's tables a key that is freed also loses its built-in meaning. */
void bindings_set(struct bindings *bindings, const struct binding *binding);
/* Frees all keys of a table. */
void bindings_clear(struct bindings *bindings, const char *table);
/* Valid until the next change; or NULL. */
const struct binding *bindings_find(const struct bindings *bindings, struct vt_key key,
                                    const char *table);

/* Leaves `*key` alone on failure. */
int bindings_parse_key(const char *name, struct vt_key *key, struct error *error);

static inline bool bindings_same_key(struct vt_key a, struct vt_key b)
{
    return a.code == b.code && a.modifiers == b.modifiers;
}
