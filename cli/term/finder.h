/* Looking for a pattern in all that a terminal has shown, as its output goes by. */
#pragma once

#include "client/terminals/terminal.h"

struct finder;

/* `pattern` is a POSIX extended expression, with \d too. It is matched against each whole line. */
int finder_new(const char *pattern, struct finder **finder, struct error *error);
/* Before the terminal is closed. NULL is allowed. */
void finder_free(struct finder *finder);

enum finder_result {
    FINDER_FOUND,
    FINDER_ABSENT,   /* from everything up to the present screen */
    FINDER_FETCHING, /* look again when the terminal has changed */
};

enum finder_result finder_look(struct finder *finder, struct terminal *terminal);
