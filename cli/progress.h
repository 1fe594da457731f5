/* One line on standard error that shows a long wait or copy. It appears only on a terminal. */
#pragma once

#include "core/task/task.h"

struct progress;

/* Shows after half a second, with the time so far. */
NEVER_NULL struct progress *progress_start(uv_loop_t *loop, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* Adds amounts to the line. `total` is 0 where it is not known. */
void progress_bytes(struct progress *progress, uint64_t done, uint64_t total);
/* Adds what is being done just now. */
void progress_say(struct progress *progress, const char *doing);
/* Erases the line and frees it. NULL is allowed. */
void progress_stop(struct progress *progress);
/* Makes way for other output; a running line comes back by itself. */
void progress_erase(void);
