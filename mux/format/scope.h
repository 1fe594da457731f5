/* What a format is about, and so what its variables say. */
#pragma once

#include "mux/format/format.h"
#include "mux/modes/mode.h"

struct scope {
    const struct config *config;
    struct ui *ui;           /* NULL where there is no screen */
    const struct pane *pane; /* in a window; or NULL */
};

/* That of the focused pane. */
struct scope scope_of(struct ui *ui);
/* It is valid as long as the scope, and runs no #(). */
struct format_source scope_source(const struct scope *scope);

/* The format with the time filled in for %H and the like, which comes before all else. */
NEVER_NULL char *scope_timed(const char *format);
NEVER_NULL char *scope_text(struct scope scope, const char *format);
/* It also has the pane's main facts as EASEL_ variables. */
struct shell_line scope_shell_line(struct scope scope, const char *format);
