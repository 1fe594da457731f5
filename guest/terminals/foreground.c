#include "guest/terminals/foreground.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/text.h"

#include <unistd.h>

enum {
    AFTER_START_MS = 500,
    AFTER_OUTPUT_MS = 300,
    SILENT_JOB_MS = 500,
    EAGER_LOOKS = 8,
    NAME_FILE_MAX = 256,
};

static bool has_spoken(const struct console *console)
{
    return console_status(console)->source >= TERM_SOURCE_RULE;
}

/*
 * What the shell itself has said, as in `printf ...; make`, passes to its next job, unless it is
 * old news. Returns whether a status has lapsed.
 */
static bool follow(struct foreground *foreground, const struct program *program,
                   struct console *console)
{
    const pid_t group = tcgetpgrp(program->master);
    if (group <= 0 || group == foreground->group)
        return false;
    const bool is_passed_on =
        foreground->group == program->pid && console_status(console)->activity != TERM_IDLE;
    const bool lapses = has_spoken(console) && !is_passed_on;
    foreground->group = group;
    foreground->is_heir = has_spoken(console) && is_passed_on;
    if (lapses)
        console_lapse(console);
    return lapses;
}

/* Spawning returns before the kernel has renamed the child, which may never print anything. */
void foreground_start(struct foreground *foreground, const struct program *program,
                      struct console *console)
{
    *foreground = (struct foreground){.group = program->pid};
    foreground_look(foreground, program, console);
    foreground->due = clock_ms() + AFTER_START_MS;
}

bool foreground_output(struct foreground *foreground, const struct program *program,
                       struct console *console, const struct buf *output)
{
    const int64_t now = clock_ms();
    const bool has_left = follow(foreground, program, console) && foreground->group == program->pid;
    const bool is_work = console_output(console, output->data, output->length, now);
    /* These may have been its last words. */
    if (has_left)
        console_lapse(console);
    if (foreground->eager > 0) {
        foreground->eager--;
        foreground_look(foreground, program, console);
    }
    foreground->due = SMALLER(foreground->due, now + AFTER_OUTPUT_MS);
    return is_work;
}

void foreground_expect_change(struct foreground *foreground)
{
    foreground->eager = EAGER_LOOKS;
}

void foreground_look(struct foreground *foreground, const struct program *program,
                     struct console *console)
{
    follow(foreground, program, console);
    char *name_path = mem_format("/proc/%d/comm", foreground->group);
    char *cwd_path = mem_format("/proc/%d/cwd", foreground->group);
    char cwd[TERM_CWD_MAX + 1] = "";
    struct buf name = {0};
    const bool is_first = foreground->group == program->pid;
    if (file_read(name_path, NAME_FILE_MAX, &name, NULL) == 0)
        console_set_foreground(console, text_trim(buf_text(&name)),
                               readlink(cwd_path, cwd, TERM_CWD_MAX) > 0 ? cwd : "", is_first);
    /* Nothing announces that one silent job has given way to another. */
    foreground->due = has_spoken(console) && !is_first ? clock_ms() + SILENT_JOB_MS : CLOCK_NEVER;
    buf_free(&name);
    free(cwd_path);
    free(name_path);
}
