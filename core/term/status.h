/* What a terminal's program is doing, as the guest judges it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/vt/limits.h"

enum {
    TERM_NAME_MAX = 64,
    TERM_COUNT_MAX = 256, /* terminals in one sandbox */
    TERM_WORKING_MS = 2000,
};

/* The values travel between versions. */
enum term_activity {
    TERM_IDLE,
    TERM_WORKING, /* output in the last TERM_WORKING_MS */
    TERM_WAITING, /* a bell or a notification since the last input */
    TERM_EXITED,
};

struct term_status {
    uint64_t id; /* random, so a new terminal with an old name has a new one */
    char name[TERM_NAME_MAX + 1];
    char program[TERM_NAME_MAX + 1]; /* printable: what ran in the foreground when last looked at */
    bool login_shell;                /* it was made without a command */
    enum term_activity activity;
    bool at_rest;    /* neither output nor input for TERM_WORKING_MS */
    int exit_status; /* once exited; 128 and the signal's number if one ended it */
    uint64_t alerts; /* how often it has begun to wait: announce each count once */
    char notification[VT_TEXT_MAX + 1]; /* printable: the last one's text, or "" */
};

/* "idle", "working", "waiting" or "exited". */
const char *term_activity_name(enum term_activity activity);

#define TERM_NAME_RULE "a terminal's name is 1 to 64 bytes of text without a colon, slash or space"

bool term_name_is_valid(const char *name);
