#include "mux/display/clipboard.h"

#include "core/base/file.h"
#include "core/task/process.h"
#include "mux/display/display.h"

#include <sys/mman.h>

/* For terminals without OSC 52. */
#define TOOLS                                                                                      \
    "{ [ -n \"$WAYLAND_DISPLAY\" ] && wl-copy; } || xclip -selection clipboard || "                \
    "xsel --clipboard --input"
#define IMAGE_TOOLS                                                                                \
    "{ [ -n \"$WAYLAND_DISPLAY\" ] && wl-paste --type image/png; } || "                            \
    "xclip -selection clipboard -t image/png -o"

enum { TOOL_MS = 5000, TOOL_PAUSE_MS = 100 };

void clipboard_free(struct clipboard *clipboard)
{
    buf_free(&clipboard->copied);
    buf_free(&clipboard->due);
}

static int run_script(struct task *task, const char *script, int input, int output)
{
    const struct process_options options = {.argv = (char *[]){"sh", "-c", (char *)script, NULL},
                                            .streams = {input, output, -1},
                                            .own_session = true};
    struct process *process = NULL;
    int status = 0;
    int result = process_start(task_loop(task), &options, &process, NULL);
    if (result == 0)
        result = process_wait(task, process, clock_ms() + TOOL_MS, &status);
    process_close(task, process);
    return result == 0 && status != 0 ? -EIO : result;
}

int clipboard_read_image(struct task *task, int *fd)
{
    *fd = memfd_create("clipboard", MFD_CLOEXEC);
    return *fd < 0 ? -errno : run_script(task, IMAGE_TOOLS, -1, *fd);
}

static void run_tool(struct task *task, void *argument)
{
    struct clipboard *clipboard = argument;
    while (clipboard->due.length > 0) {
        int input = memfd_create("clipboard", MFD_CLOEXEC);
        int result = file_write_at(input, clipboard->due.data, clipboard->due.length, 0, NULL);
        buf_free(&clipboard->due);
        if (result == 0)
            run_script(task, TOOLS, input, -1);
        file_close(&input);
        task_sleep(task, TOOL_PAUSE_MS);
    }
    clipboard->tool_runs = false;
}

/* On a paste, terminals drop control characters or put `stand_in` for them. */
static void note_as_pasted(struct display *display, const struct buf *text, const char *stand_in)
{
    struct buf pasted = {0};
    bool differs = false;
    for (size_t i = 0; i < text->length; i++) {
        const uint8_t byte = text->data[i];
        const bool is_c1 =
            byte == 0xc2 && i + 1 < text->length && (text->data[i + 1] & 0xe0) == 0x80;
        if (is_c1 || byte == 0x7f || (byte < ' ' && byte != '\n')) {
            buf_append_text(&pasted, stand_in);
            i += is_c1;
            differs = true;
        } else {
            buf_append_byte(&pasted, byte);
        }
    }
    if (differs)
        shown_add(&display->shown, buf_text(&pasted), pasted.length);
    buf_free(&pasted);
}

static void set(struct display *display, const struct buf *text)
{
    struct clipboard *clipboard = &display->clipboard;
    shown_add(&display->shown, (const char *)text->data, text->length);
    note_as_pasted(display, text, "");
    note_as_pasted(display, text, " ");
    tty_set_clipboard(&display->tty, text);
    if (!getenv("WAYLAND_DISPLAY") && !getenv("DISPLAY"))
        return;
    buf_free(&clipboard->due);
    buf_append(&clipboard->due, text->data, text->length);
    if (!clipboard->tool_runs)
        task_group_spawn(display->launches, run_tool, clipboard);
    clipboard->tool_runs = true;
}

void clipboard_copy(struct display *display, const struct buf *text)
{
    buf_free(&display->clipboard.copied);
    buf_append(&display->clipboard.copied, text->data, text->length);
    set(display, text);
    messages_show(display, "copied %zu bytes", text->length);
}

struct piping {
    struct shell_line line;
    struct buf text;
};

static void run_pipe(struct task *task, void *argument)
{
    struct piping *piping = argument;
    shell_line_run(task, &piping->line, &piping->text, CLOCK_NEVER, NULL, NULL);
    shell_line_free(&piping->line);
    buf_free(&piping->text);
    free(piping);
}

void clipboard_pipe(struct display *display, struct shell_line line, const struct buf *text)
{
    struct piping *piping = MEM_NEW(struct piping);
    piping->line = line;
    buf_append(&piping->text, text->data, text->length);
    task_group_spawn(display->launches, run_pipe, piping);
}

void clipboard_offer(struct display *display, const char *pane_name, const struct buf *text)
{
    if (!display->config.clipboard || text->length == 0)
        return;
    set(display, text);
    messages_show(display, "%s set the clipboard (%zu bytes)", pane_name, text->length);
}
