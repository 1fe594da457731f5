/* Following which job has a terminal, since a status lapses when its program leaves. */
#pragma once

#include "core/term/console.h"
#include "guest/terminals/program.h"

struct foreground {
    pid_t group; /* as last seen */
    int64_t due; /* when to look again */
};

/* console_output, for whichever job wrote it. */
bool foreground_output(struct foreground *foreground, const struct program *program,
                       struct console *console, const struct buf *output);
/* Tells the console what runs in the foreground, and where. Call it when `due`. */
void foreground_look(struct foreground *foreground, const struct program *program,
                     struct console *console);
