#include "mux/display/messages.h"

#include "mux/display/display.h"

#include <stdio.h>
#include <time.h>

enum { LOG_LINES = 200, LEAST_MS = 1500, MS_PER_BYTE = 40 };

void messages_log(struct display *display, const char *line)
{
    struct strings *log = &display->messages.log;
    if (log->count == LOG_LINES) {
        free(log->items[0]);
        memmove(log->items, log->items + 1, log->count-- * sizeof(*log->items));
    }
    struct tm now = {0};
    localtime_r(&(time_t){time(NULL)}, &now);
    strings_adopt(log, mem_format("%02d:%02d:%02d %s", now.tm_hour, now.tm_min, now.tm_sec, line));
}

void messages_show(struct display *display, const char *format, ...)
{
    struct messages *messages = &display->messages;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(messages->shown, sizeof(messages->shown), format, arguments);
    va_end(arguments);
    const int64_t wished = config_number(&display->config, OPTION_DISPLAY_TIME);
    const int64_t to_read = LEAST_MS + MS_PER_BYTE * (int64_t)strlen(messages->shown);
    messages->shown_until = clock_ms() + (wished > 0 ? wished : to_read);
    messages_log(display, messages->shown);
    if (messages->farewell)
        strings_add(messages->farewell, messages->shown);
    display_redraw(display);
}

const char *messages_current(struct display *display)
{
    struct messages *messages = &display->messages;
    if (*messages->shown && clock_ms() >= messages->shown_until)
        *messages->shown = '\0';
    if (!*messages->shown)
        return NULL;
    display_redraw_at(display, messages->shown_until);
    return messages->shown;
}

void messages_dismiss(struct display *display)
{
    if (*display->messages.shown)
        display_redraw(display);
    *display->messages.shown = '\0';
}
