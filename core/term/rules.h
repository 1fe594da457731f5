/* Telling a program's state from its title or its screen, for those that do not report it. */
#pragma once

#include "core/base/error.h"
#include "core/base/pack.h"
#include "core/term/status.h"

enum { RULES_MAX = 256, RULES_PATTERN_MAX = 256 };

enum rule_place { RULE_TITLE, RULE_SCREEN };

struct rule {
    enum rule_place place;
    enum term_state state;
    const char *pattern; /* text to find; * stands for anything, and a first ^ for the start */
};

/* The user's own, which are tried before the built-in ones. A zeroed one is empty. */
struct rules {
    struct rule *items;
    size_t count;
};

/* Adds a line of the settings: `blocked = PATTERN`, or `screen blocked = PATTERN`. */
int rules_parse(struct rules *rules, const char *key, const char *pattern, struct error *error);
void rules_add_all(struct rules *rules, const struct rules *more);
void rules_free(struct rules *rules);

void rules_pack(struct buf *out, const struct rules *rules);
void rules_unpack(struct unpack *in, struct rules *rules);

/* The first that matches, or NULL. */
const struct rule *rules_match(const struct rules *rules, enum rule_place place, const char *text);
