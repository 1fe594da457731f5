/* A parsed command line. Options may stand before, between and after operands. */
#pragma once

#include "cli/command.h"
#include "core/base/strings.h"

struct invocation {
    const struct command *command;
    char *title; /* "easel term send" */
    struct strings operands;
    struct strings program;       /* what followed "--", if the command takes a program */
    struct strings option_names;  /* as given, in order, */
    struct strings option_values; /* and the value of each; "" for a switch */
    bool wrong_usage;
    struct client *client; /* see cli/context.h */
};

/* Free `call` whatever the result. */
int invocation_parse(struct invocation *call, char *const *arguments, struct error *error);
void invocation_free(struct invocation *call);

bool invocation_has(const struct invocation *call, const char *option);
/* The last value given, or NULL. */
const char *invocation_value(const struct invocation *call, const char *option);
/* Adds every value of an option that may be repeated. */
void invocation_values(const struct invocation *call, const char *option, struct strings *values);
/* Leaves `*milliseconds` alone if the option is absent. A bad value is wrong usage. */
int invocation_duration(struct invocation *call, const char *option, int64_t *milliseconds,
                        struct error *error);
/* The operand, or NULL if there are fewer. */
const char *invocation_operand(const struct invocation *call, size_t index);

/* Fails so that easel exits with STATUS_USAGE: `return invocation_misuse(call, error, ...)`. */
#define invocation_misuse(call, error, ...)                                                        \
    ((call)->wrong_usage = true, error_set(error, EINVAL, __VA_ARGS__))
