/* The commands of the `:` prompt and of key bindings, named and written as tmux's are. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

struct config;
struct mux_conf_report;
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

/* The setting in which a line runs. A zeroed one only checks. */
struct script {
    struct config *config;          /* what it changes; NULL if it is only checked */
    struct task *task;              /* in which it may wait; or NULL */
    int depth;                      /* of lines inside lines */
    bool is_from_file;              /* written for tmux */
    bool is_starting;               /* the screen has no windows yet */
    struct mux_conf_report *report; /* takes the lines that a file skips; or NULL */
};

/* Runs a line as part of another. `ui` is NULL where there is no screen. */
int actions_run_inside(struct ui *ui, const struct script *script, const char *line,
                       struct error *error);

/* A command with its options and operands. */
struct action_call {
    const char *options[128]; /* by letter: the value, "" for a switch, NULL if absent */
    char *const *operands;    /* ends with NULL */
    size_t count;
    int repeated; /* the letter of a switch that was given twice; or 0 */
    const struct script *script;
};

enum action_need {
    ACTION_ANYTIME = 0,
    ACTION_PANE = 1 << 0,    /* a focused pane */
    ACTION_WINDOWS = 1 << 1, /* a screen that is not bare */
    ACTION_LAYOUT = ACTION_PANE | ACTION_WINDOWS,
    ACTION_WAITS = 1 << 2,  /* a task, in its script; the rest of the line follows in that */
    ACTION_CHECKS = 1 << 3, /* it is also called without a screen, to check its operands */
    ACTION_SETS_UP = 1 << 4 | ACTION_CHECKS, /* and it may run before there are windows */
    ACTION_SPAWNS = 1 << 5,                  /* its operands are a program for the sandbox */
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
extern const struct action setting_actions[];
extern const struct action shell_actions[];
extern const struct action session_actions[];
extern const struct action text_actions[];
