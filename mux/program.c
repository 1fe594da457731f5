#include "mux/program.h"

#include "client/terminals/scrollback.h"
#include "mux/layout/window.h"

#include <signal.h>

enum { HISTORY_MS = 5000, HUNG_UP = 128 + SIGHUP };

int program_start(struct program *program, struct sandbox *sandbox, struct error *error)
{
    const struct pane_request request = {.sandbox = sandbox,
                                         .opening = TERMINAL_CREATE,
                                         .wakes = true,
                                         .command = program->request->command};
    program->layout->display->config.clipboard = false;
    const int result = window_open_pane(program->layout, &request, &(struct placement){0}, error);
    if (result == 0)
        program->key = layout_pane(program->layout)->key;
    return result;
}

static struct pane *pane_of(const struct program *program)
{
    LIST_EACH (pane, &program->layout->panes, struct pane, link)
        if (pane->key == program->key)
            return pane;
    return NULL;
}

static bool is_late(const struct program *program)
{
    return program->deadline && clock_ms() >= program->deadline;
}

void program_tend(struct program *program)
{
    const struct pane *pane = pane_of(program);
    const enum terminal_state state = pane ? terminal_state(pane->terminal) : TERMINAL_GONE;
    struct display *display = program->layout->display;
    if (state == TERMINAL_LIVE && !program->deadline && program->request->timeout_ms)
        program->deadline = clock_ms() + program->request->timeout_ms;
    if (state == TERMINAL_EXITED || state == TERMINAL_ENDED || state == TERMINAL_GONE ||
        is_late(program))
        display_leave(display);
    else if (program->deadline)
        display_redraw_at(display, program->deadline);
}

static void take_transcript(struct task *task, struct pane *pane, struct buf *transcript)
{
    struct scrollback *picture = scrollback_open(pane->terminal);
    const int64_t deadline = clock_ms() + HISTORY_MS;
    while (!scrollback_line(picture, scrollback_range(picture).first) &&
           !scrollback_is_stale(picture) && condition_wait(task, &pane->changed, deadline) == 0)
        continue;
    scrollback_append_text(picture, scrollback_range(picture).loaded, transcript);
    scrollback_close(picture);
}

int program_finish(struct task *task, struct program *program, struct error *error)
{
    struct pane *pane = pane_of(program);
    if (!pane)
        return HUNG_UP;
    const enum terminal_state state = terminal_state(pane->terminal);
    int result = is_late(program) ? -ETIME : HUNG_UP;
    if (state == TERMINAL_EXITED)
        result = terminal_status(pane->terminal)->exit_status;
    else if (state == TERMINAL_ENDED || state == TERMINAL_GONE)
        result = error_set(error, EIO, "%s: %s", sandbox_title(pane->sandbox),
                           terminal_problem(pane->terminal));
    if (!program->layout->display->tty.stalled)
        take_transcript(task, pane, &program->request->transcript);
    pane_close(pane, true);
    return result;
}
