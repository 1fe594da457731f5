#include "cli/term/target.h"
#include "cli/term/term.h"
#include "client/terminals/scrollback.h"

#include <stdio.h>

/* A resize by some screen renumbers the lines, and the fetch starts again. */
static int fetch_history(struct task *task, struct target *target, struct scrollback **picture,
                         struct error *error)
{
    int result = 0;
    while (result == 0 && !scrollback_line(*picture, scrollback_range(*picture).first)) {
        uint64_t loaded = scrollback_range(*picture).loaded;
        result = target_await(task, target, error);
        if (scrollback_range(*picture).loaded < loaded)
            target_progress(target);
        if (scrollback_is_stale(*picture)) {
            scrollback_close(*picture);
            *picture = scrollback_open(target->terminal);
        }
    }
    return result;
}

static int print_lines(struct scrollback *picture, uint64_t first, struct error *error)
{
    struct buf text = {0};
    scrollback_append_text(picture, first, &text);
    fwrite(buf_text(&text), 1, text.length, stdout);
    buf_free(&text);
    return fflush(stdout) == 0 || errno == EPIPE ? 0 : error_errno(error, "cannot write the text");
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct target target = {0};
    int result = target_attach(task, call, &target, error);
    struct scrollback *picture = result == 0 ? scrollback_open(target.terminal) : NULL;
    bool history = invocation_has(call, "history");
    if (result == 0 && history)
        result = fetch_history(task, &target, &picture, error);
    if (result == 0) {
        struct scrollback_range range = scrollback_range(picture);
        result = print_lines(picture, history ? range.first : range.screen, error);
    }
    scrollback_close(picture);
    target_close(task, &target);
    return result;
}

const struct command command_term_capture = {
    .name = "capture",
    .operands = "NAME:TERM",
    .summary = "Print a terminal's screen as plain text",
    .options =
        (const struct command_option[]){
            {.name = "history", .help = "print the lines that have scrolled off it first"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
