/* A command is a constant descriptor and a function. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

struct invocation;

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_TIMED_OUT = 124, STATUS_EASEL_FAILED = 125 };

struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* the value's name in the help; NULL for a switch */
    const char *help;
    char letter; /* of a short form, if it has one */
};

struct command {
    const char *name;
    const char *operands; /* as the help shows them: "NAME[:TERM] [-- CMD...]" */
    const char *summary;
    const char *details;                  /* further lines of help; may be NULL */
    const struct command_option *options; /* ends with a zeroed one; may be NULL */
    /* Chosen by the first operand; ends with NULL. `run`, if set, serves when none is named. */
    const struct command *const *subcommands;
    uint32_t least_operands;
    uint32_t most_operands;
    bool takes_program; /* what follows "--" is a program to run, not operands */
    bool hidden;        /* easel runs it itself, so the help leaves it out */
    int failure_status; /* 0 stands for STATUS_FAILED */
    /* Returns the exit status, or fails as usual, and main prints the error. */
    int (*run)(struct task *task, struct invocation *call, struct error *error);
};

/* `easel` itself, with every command as a subcommand. */
extern const struct command command_top;
/* NULL if `parent` has no such subcommand. */
const struct command *command_find(const struct command *parent, const char *name);
