#include "mux/messages.h"

#include "mux/state.h"

#include <stdio.h>
#include <time.h>

enum { LOG_LINES = 200, LEAST_MS = 1500, MS_PER_BYTE = 40 };

void messages_log(struct mux *mux, const char *line)
{
    struct strings *log = &mux->messages.log;
    if (log->count == LOG_LINES) {
        free(log->items[0]);
        memmove(log->items, log->items + 1, log->count-- * sizeof(*log->items));
    }
    struct tm now = {0};
    localtime_r(&(time_t){time(NULL)}, &now);
    strings_adopt(log, mem_format("%02d:%02d:%02d %s", now.tm_hour, now.tm_min, now.tm_sec, line));
}

void messages_show(struct mux *mux, const char *format, ...)
{
    struct messages *messages = &mux->messages;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(messages->shown, sizeof(messages->shown), format, arguments);
    va_end(arguments);
    messages->shown_until = clock_ms() + LEAST_MS + MS_PER_BYTE * (int64_t)strlen(messages->shown);
    messages_log(mux, messages->shown);
    if (mux->farewell)
        strings_add(mux->farewell, messages->shown);
    mux_redraw(mux);
}

const char *messages_current(struct mux *mux)
{
    struct messages *messages = &mux->messages;
    if (*messages->shown && clock_ms() >= messages->shown_until)
        *messages->shown = '\0';
    if (!*messages->shown)
        return NULL;
    mux_redraw_at(mux, messages->shown_until);
    return messages->shown;
}

void messages_dismiss(struct mux *mux)
{
    if (*mux->messages.shown)
        mux_redraw(mux);
    *mux->messages.shown = '\0';
}
