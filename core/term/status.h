/* What a terminal's program is doing, as the guest judges it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/vt/limits.h"

enum {
    TERM_NAME_MAX = 64,
    TERM_COUNT_MAX = 256, /* terminals in one sandbox */
    TERM_WORKING_MS = 2000,
    TERM_MESSAGE_TEXT_MAX = 2048,
    TERM_CWD_MAX = 4095,
};

/* The values of these enumerations travel between versions. */

/* What it means for the user. */
enum term_activity {
    TERM_IDLE,
    TERM_WORKING,
    TERM_WAITING, /* blocked; or done or failed, and not yet seen */
    TERM_EXITED,
};

/* What the program is at. Users know it as its status. */
enum term_state {
    TERM_STATE_IDLE,
    TERM_STATE_WORKING,
    TERM_STATE_BLOCKED,
    TERM_STATE_DONE,
    TERM_STATE_ERROR,
    TERM_STATE_UNKNOWN, /* never the guest's word: it was working, and the sandbox sleeps */
};

/* How the state is known, the best last. */
enum term_source {
    TERM_SOURCE_OUTPUT,
    TERM_SOURCE_BELL, /* or a notification */
    TERM_SOURCE_RULE, /* on the title or the screen */
    TERM_SOURCE_REPORT,
};

/* All texts are printable. */
struct term_status {
    uint64_t id; /* random, so a new terminal with an old name has a new one */
    char name[TERM_NAME_MAX + 1];
    char program[TERM_NAME_MAX + 1]; /* what ran in the foreground when last looked at */
    bool login_shell;                /* it was made without a command */
    enum term_activity activity;
    bool at_rest;    /* neither output nor input for TERM_WORKING_MS */
    int exit_status; /* once exited; 128 and the signal's number if one ended it */
    uint64_t alerts; /* how often it has begun to wait: announce each count once */
    char message[TERM_MESSAGE_TEXT_MAX + 1]; /* what it says about its state, or "" */

    enum term_state state;
    enum term_source source;
    int64_t since;               /* when it took that state, by the sandbox's clock_wall_ms */
    char app[TERM_NAME_MAX + 1]; /* what it calls itself, or "" */
    char title[VT_TEXT_MAX + 1]; /* may lag by a second */
    char cwd[TERM_CWD_MAX + 1];  /* of the foreground program, or "" */
    bool at_prompt;              /* its login shell has the foreground */
};

struct term_list {
    struct term_status *items; /* to free */
    size_t count;
};

/* NULL if it is not there. */
struct term_status *term_list_find(const struct term_list *list, uint64_t id);

/* "idle", "working", "waiting" or "exited". */
const char *term_activity_name(enum term_activity activity);
/* "idle", "working", "blocked", "done", "error" or "unknown". */
const char *term_state_name(enum term_state state);
/* What to call it in a list: its state where that says more than its activity. */
const char *term_status_word(const struct term_status *status);
/* Any but "unknown". */
bool term_state_parse(const char *name, enum term_state *state);

/* Whether an agent is in a turn: it has said that it works, or that it needs an answer to go on. */
bool term_status_in_turn(const struct term_status *status);
/* Makes it what is known of a terminal whose sandbox sleeps. */
void term_status_freeze(struct term_status *status);

#define TERM_NAME_RULE "a terminal's name is 1 to 64 bytes of text without a colon, slash or space"

bool term_name_is_valid(const char *name);
