/* What the screen tells the user: shown in the bar for a while, and kept in a log. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

struct mux;

struct messages {
    struct strings log; /* oldest first */
    char shown[ERROR_TEXT_SIZE];
    int64_t shown_until;
};

void messages_show(struct mux *mux, const char *format, ...) PRINTF_LIKE(2, 3);
void messages_log(struct mux *mux, const char *line);
/* NULL if there is none. */
const char *messages_current(struct mux *mux);
void messages_dismiss(struct mux *mux);
