#include "mux/display/clipboard.h"

#include "core/base/file.h"
#include "core/task/process.h"
#include "mux/display/display.h"

#include <sys/mman.h>

/* For terminals without OSC 52. */
#define TOOLS                                                                                      \
    "{ [ -n \"$WAYLAND_DISPLAY\" ] && wl-copy; } || xclip -selection clipboard || "                \
    "xsel --clipboard --input"

enum { TOOL_MS = 5000, TOOL_PAUSE_MS = 100 };

void clipboard_free(struct clipboard *clipboard)
{
    buf_free(&clipboard->copied);
    buf_free(&clipboard->due);
}

static void run_tool(struct task *task, void *argument)
{
    struct clipboard *clipboard = argument;
    while (clipboard->due.length > 0) {
        int input = memfd_create("clipboard", MFD_CLOEXEC);
        int result = file_write_at(input, clipboard->due.data, clipboard->due.length, 0, NULL);
        buf_free(&clipboard->due);
        const struct process_options options = {.argv = (char *[]){"sh", "-c", TOOLS, NULL},
                                                .streams = {input, -1, -1},
                                                .own_session = true};
        struct process *process = NULL;
        int status = 0;
        if (result == 0 && process_start(task_loop(task), &options, &process, NULL) == 0)
            process_wait(task, process, clock_ms() + TOOL_MS, &status);
        process_close(task, process);
        file_close(&input);
        task_sleep(task, TOOL_PAUSE_MS);
    }
    clipboard->tool_runs = false;
}

static void set(struct display *display, const struct buf *text)
{
    struct clipboard *clipboard = &display->clipboard;
    tty_set_clipboard(&display->tty, text);
    if (!getenv("WAYLAND_DISPLAY") && !getenv("DISPLAY"))
        return;
    buf_free(&clipboard->due);
    buf_append(&clipboard->due, text->data, text->length);
    if (!clipboard->tool_runs)
        task_group_spawn(display->errands, run_tool, clipboard);
    clipboard->tool_runs = true;
}

void clipboard_copy(struct display *display, const struct buf *text)
{
    buf_free(&display->clipboard.copied);
    buf_append(&display->clipboard.copied, text->data, text->length);
    set(display, text);
    messages_show(display, "copied %zu bytes", text->length);
}

void clipboard_offer(struct display *display, const char *pane_name, const struct buf *text)
{
    if (!display->config.clipboard || text->length == 0)
        return;
    set(display, text);
    messages_show(display, "%s set the clipboard (%zu bytes)", pane_name, text->length);
}
