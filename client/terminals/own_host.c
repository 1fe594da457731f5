#include "client/terminals/own_host.h"

enum { WRITE_MAX = 8 * 1024, OUTPUT_PIECE = 1024, TURN_MS = 10 };

static void post(void *route, const struct buf *message)
{
    struct own_host *host = route;
    term_stream_put(&host->requests, message->data, message->length);
    condition_signal(&host->attention);
}

static void take_requests(struct own_host *host, struct buf *message)
{
    while (term_stream_take(&host->requests, message) == 0) {
        enum viewer_result result = viewer_receive(host->viewer, message->data, message->length);
        if (result == VIEWER_BUSY) {
            terminal_become(host->terminal, TERMINAL_GONE,
                            "the sandbox takes no more input for this terminal");
        } else if (result == VIEWER_KILL) {
            host->terminal->killed = true;
            terminal_become(host->terminal, TERMINAL_GONE, "this terminal was killed");
        }
    }
    host->follow_size(host);
    if (console_has_write(host->console))
        condition_signal(&host->writable);
}

void own_host_run(struct task *task, struct own_host *host)
{
    struct buf message = {0};
    while (host->terminal->state != TERMINAL_GONE && !task_is_cancelled(task)) {
        take_requests(host, &message);
        int64_t due = console_settle(host->console, clock_ms());
        if (host->replies.length == 0 && host->terminal->state != TERMINAL_GONE)
            condition_wait(task, &host->attention, due);
        while (term_stream_take(&host->replies, &message) == 0)
            terminal_receive(host->terminal, &message);
        terminal_acknowledge(host->terminal);
    }
    buf_free(&message);
}

void own_host_open(struct own_host *host, struct terminal *terminal,
                   void (*follow_size)(struct own_host *host))
{
    terminal->open.id = 0;
    *host = (struct own_host){
        .terminal = terminal, .console = console_new(&terminal->open), .follow_size = follow_size};
    host->viewer = viewer_new(host->console, &terminal->open, 0, 0, &host->replies);
    terminal_set_route(terminal, post, host);
}

void own_host_close(struct own_host *host)
{
    terminal_set_route(host->terminal, NULL, NULL);
    viewer_free(host->viewer);
    console_free(host->console);
    buf_free(&host->requests);
    buf_free(&host->replies);
}

/* A few bytes can ask for much work, and keys and other panes share this loop. */
void own_host_output(struct task *task, struct own_host *host, const uint8_t *bytes, size_t length)
{
    for (size_t at = 0; at < length && !task_is_cancelled(task); at += OUTPUT_PIECE) {
        int64_t now = clock_ms();
        console_output(host->console, bytes + at, SMALLER(length - at, OUTPUT_PIECE), now);
        condition_signal(&host->attention);
        if (now - host->yielded_at >= TURN_MS) {
            task_yield(task);
            host->yielded_at = clock_ms();
        }
    }
}

int own_host_await_input(struct task *task, struct own_host *host, struct buf *bytes)
{
    for (int result = 0;;) {
        enum console_write next = console_take_write(host->console, bytes, WRITE_MAX);
        if (next == CONSOLE_BYTES)
            return 0;
        result = next == CONSOLE_PAUSE ? task_sleep(task, CONSOLE_PAUSE_MS)
                                       : condition_wait(task, &host->writable, CLOCK_NEVER);
        if (result < 0)
            return result;
    }
}
