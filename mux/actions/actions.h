/* The commands of the `:` prompt and of key bindings, named and written as tmux's are. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

struct ui;

/* Runs the commands of a line, up to the first failure, which becomes a message. */
void actions_run(struct ui *ui, const char *line);
/* The same for one command that is already split into words. */
void actions_run_words(struct ui *ui, const struct strings *words);
/* Finds what is wrong with a line without running it. */
int actions_check(const char *line, struct error *error);
/* The longest beginning that all commands which start with `text` share. */
NEVER_NULL char *actions_complete(const char *text);
/* What the first command of a valid line does. */
NEVER_NULL const char *actions_summary(const char *line);

/* A command with its options and operands. */
struct action_call {
    const char *options[128]; /* by letter: the value, "" for a switch, NULL if absent */
    char *const *operands;    /* ends with NULL */
    size_t count;
};

enum action_need {
    ACTION_ANYTIME = 0,
    ACTION_PANE = 1 << 0,    /* a focused pane */
    ACTION_WINDOWS = 1 << 1, /* a screen that is not bare */
    ACTION_LAYOUT = ACTION_PANE | ACTION_WINDOWS,
};

enum { ACTION_ANY_COUNT = 1024 };

struct action {
    const char *name;
    const char *alias;
    const char *options; /* as for getopt */
    const char *usage;
    const char *summary;
    size_t most_operands;
    enum action_need needs;
    int (*run)(struct ui *ui, const struct action_call *call, struct error *error);
};

/* NULL past the last. */
const struct action *actions_at(size_t index);

/* Each ends with a zeroed one. */
extern const struct action window_actions[];
extern const struct action pane_actions[];
extern const struct action opening_actions[];
extern const struct action dialog_actions[];
extern const struct action sandbox_actions[];
extern const struct action screen_actions[];
extern const struct action help_actions[];
extern const struct action handover_actions[];
