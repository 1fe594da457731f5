/* What the screen tells the user: shown in the bar for a while, and kept in a log. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

struct display;

struct messages {
    struct strings log; /* oldest first */
    char shown[ERROR_TEXT_SIZE];
    int64_t shown_until;
    struct strings *farewell; /* takes them once the screen is down */
};

void messages_show(struct display *display, const char *format, ...) PRINTF_LIKE(2, 3);
void messages_log(struct display *display, const char *line);
/* NULL if there is none. */
const char *messages_current(struct display *display);
void messages_dismiss(struct display *display);
