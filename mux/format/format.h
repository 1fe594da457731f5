/*
 * tmux's formats: #{name}, #W, conditions, modifiers and #(shell line). It does no I/O.
 * A variable's value may come from a sandbox, and is never read as a format, a style or shell code.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/strings.h"

enum format_origin {
    FORMAT_MISSING,
    FORMAT_OWN,     /* the user's own text, such as an option */
    FORMAT_FOREIGN, /* anything else */
};

struct format_source {
    enum format_origin (*look_up)(const void *context, const char *name, struct buf *value);
    /* What a shell line, itself a format, printed when it last ran. NULL if none may run. */
    const char *(*output_of)(const void *context, const char *line);
    const void *context;
};

NEVER_NULL char *format_text(const struct format_source *source, const char *format);
/* For a prompt, whose answer may become a command: foreign text has _ for each special character.
 */
NEVER_NULL char *format_answer(const struct format_source *source, const char *format);
/* Keeps #[styles] for drawing. Any other # comes out doubled. */
NEVER_NULL char *format_styled(const struct format_source *source, const char *format);
/* A shell line in which foreign text is only named. Its values are added to `variables`. */
NEVER_NULL char *format_shell(const struct format_source *source, const char *format,
                              struct strings *variables);
/* Whether it expands to anything but "" and "0". */
bool format_holds(const struct format_source *source, const char *format);
