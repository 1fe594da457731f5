/* Following which job has a terminal, since a status lapses when its program leaves. */
#pragma once

#include "core/term/console.h"
#include "guest/terminals/program.h"

struct foreground {
    pid_t group;  /* as last seen */
    bool is_heir; /* its status is what the shell said before it began */
    int64_t due;  /* when to look again */
    int eager;    /* how many more pieces of output are each followed by a look */
};

void foreground_start(struct foreground *foreground, const struct program *program,
                      struct console *console);
/* console_output, for whichever job wrote it. */
bool foreground_output(struct foreground *foreground, const struct program *program,
                       struct console *console, const struct buf *output);
/* After Enter: by the time that a prompt shows, its directory is known too. */
void foreground_expect_change(struct foreground *foreground);
/* Tells the console what runs in the foreground, and where. Call it when `due`. */
void foreground_look(struct foreground *foreground, const struct program *program,
                     struct console *console);
