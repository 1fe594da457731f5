#include "cli/progress.h"

#include "core/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SHOWN_MS = 500, REDRAW_MS = 200 };

struct progress {
    uv_timer_t timer;
    struct buf label;
    struct buf doing;
    int64_t started;
    uint64_t done;
    uint64_t total;
    bool shown;
};

static bool may_draw(void)
{
    return isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
           !text_equals(getenv("TERM"), "dumb");
}

static void draw(uv_timer_t *timer)
{
    struct progress *progress = CONTAINER_OF(timer, struct progress, timer);
    if (!may_draw())
        return;
    const double mebibyte = 1024 * 1024;
    struct buf line = {0};
    buf_printf(&line, "%s ... %" PRId64 " s", buf_text(&progress->label),
               (clock_ms() - progress->started) / 1000);
    if (progress->doing.length > 0)
        buf_printf(&line, ", %s", buf_text(&progress->doing));
    if (progress->done > 0)
        buf_printf(&line, ", %.1f MiB", (double)progress->done / mebibyte);
    if (progress->done > 0 && progress->total > 0)
        buf_printf(&line, " of %.1f", (double)progress->total / mebibyte);
    /* Wrapping is off meanwhile, so that a narrow terminal still has just one line to erase. */
    fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h\r", buf_text(&line));
    buf_free(&line);
    progress->shown = true;
}

struct progress *progress_start(uv_loop_t *loop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *label = mem_vformat(format, arguments);
    va_end(arguments);

    struct progress *progress = MEM_NEW(struct progress);
    text_append_printable(&progress->label, label, strlen(label));
    free(label);
    progress->started = clock_ms();
    uv_timer_init(loop, &progress->timer);
    if (isatty(STDERR_FILENO))
        uv_timer_start(&progress->timer, draw, FIRST_SHOWN_MS, REDRAW_MS);
    return progress;
}

void progress_bytes(struct progress *progress, uint64_t done, uint64_t total)
{
    progress->done = done;
    progress->total = total;
}

void progress_say(struct progress *progress, const char *doing)
{
    buf_truncate(&progress->doing, 0);
    text_append_printable(&progress->doing, doing, strlen(doing));
}

void progress_erase(void)
{
    if (may_draw())
        fputs("\033[K", stderr);
}

static void free_progress(uv_handle_t *timer)
{
    struct progress *progress = CONTAINER_OF(timer, struct progress, timer);
    buf_free(&progress->label);
    buf_free(&progress->doing);
    free(progress);
}

void progress_stop(struct progress *progress)
{
    if (!progress)
        return;
    if (progress->shown)
        progress_erase();
    uv_close((uv_handle_t *)&progress->timer, free_progress);
}
