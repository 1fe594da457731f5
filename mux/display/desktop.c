#include "mux/display/desktop.h"

#include "client/terminals/notice.h"
#include "core/task/process.h"
#include "mux/display/display.h"

/* In the background, since the opener may become the browser. */
#define OPENER                                                                                     \
    "set -f; b=${BROWSER%%:*}; b=${b%\\%s}; set -- ${b:-xdg-open} \"$1\"; "                        \
    "command -v \"$1\" || exit 127; \"$@\" >/dev/null 2>&1 &"

enum { RUN_MS = 30000 };

struct errand {
    struct display *display;
    const struct client *client;
    uint64_t key;
    char *text;
};

static void notify(struct task *task, void *argument)
{
    struct errand *errand = argument;
    struct display *display = errand->display;
    struct error error;
    const bool sends = notice_claim(task, errand->key) && errand->text;
    const int result = sends ? notice_send(task, errand->client, errand->text, &error) : 0;
    if (result == -ENOTSUP && display->tty.entered) {
        tty_notify(&display->tty, errand->text);
        display_ring(display);
        display_redraw(display);
    } else if (result < 0 && result != -ENOTSUP && !task_is_cancelled(task)) {
        messages_show(display, "%s", error.text);
    }
    free(errand->text);
    free(errand);
}

static void open_url(struct task *task, void *argument)
{
    struct errand *errand = argument;
    char *const script = OPENER;
    char *const argv[] = {"sh", "-c", script, "easel", errand->text, NULL};
    struct process_output output;
    if (process_run(task, argv, clock_ms() + RUN_MS, &output, NULL) < 0 || output.status != 0)
        messages_show(errand->display,
                      "found no browser: install xdg-open, set BROWSER, or copy it");
    process_output_free(&output);
    free(errand->text);
    free(errand);
}

void desktop_notify(struct display *display, const struct client *client, uint64_t key,
                    const char *text)
{
    struct errand *errand = MEM_NEW(struct errand);
    *errand = (struct errand){display, client, key, mem_string(text)};
    task_group_spawn(display->errands, notify, errand);
}

void desktop_open(struct display *display, const char *url)
{
    struct errand *errand = MEM_NEW(struct errand);
    *errand = (struct errand){.display = display, .text = mem_string(url)};
    task_group_spawn(display->errands, open_url, errand);
}
