#include "mux/modes/drop.h"

#include "client/terminals/handover.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/term/protocol.h"
#include "mux/modes/chord.h"
#include "mux/modes/pasted_path.h"

#define SHELL_SPECIALS " \t\n!\"#$&'()*;<>?[\\]`{|}"

enum answer { ANSWER_PENDING, ANSWER_YES, ANSWER_NO };

struct drop {
    struct list_link link;
    struct ui *ui;
    struct pane *pane; /* see pane_of */
    struct sandbox *sandbox;
    struct task *task;

    char *text; /* as pasted; NULL for the clipboard's image */
    char *path;
    int fd;
    struct buf held; /* later inputs, packed */
    enum answer answer;
    struct condition answered;
};

/* NULL once it has left the screen. */
static struct pane *pane_of(const struct drop *drop)
{
    LIST_EACH (pane, &drop->ui->layout->panes, struct pane, link) {
        if (pane == drop->pane && pane->sandbox == drop->sandbox)
            return pane;
    }
    return NULL;
}

static void take_answer(struct mode *mode, const struct vt_input *input)
{
    struct drop *drop = mode->state;
    const uint32_t chord = chord_of(input);
    drop->answer = chord == 'y' || chord == 'Y' ? ANSWER_YES : ANSWER_NO;
    mode_close(mode);
}

/* The path's end is kept in view, since that names the file. */
static struct tty_cursor draw_question(struct mode *mode, struct rect area)
{
    const struct drop *drop = mode->state;
    struct line line = {0};
    struct line tail = {0};
    line_add(&line, TONE_BAR_NOTABLE, "a pane showed this path. Upload ");
    line_add(&tail, TONE_BAR_NOTABLE, " to %s? (y/n)", sandbox_title(drop->sandbox));
    const char *shown = drop->path;
    while (*shown && chrome_width(shown, strlen(shown)) > area.width - line.width - tail.width - 3)
        shown++;
    line_add(&line, TONE_BAR_NOTABLE, "%s%s", shown == drop->path ? "" : "...", shown);
    line_join(&line, &tail);
    line_pad(&line, TONE_BAR_NOTABLE, area.width);
    line_paint(&line, mode->ui->tty, 0, area.y, area.width);
    line_free(&line);
    return (struct tty_cursor){0};
}

static void end_question(void *state)
{
    struct drop *drop = state;
    drop->answer = drop->answer == ANSWER_YES ? ANSWER_YES : ANSWER_NO;
    condition_signal(&drop->answered);
}

const struct mode_kind drop_mode = {.name = "upload",
                                    .place = MODE_IN_BAR,
                                    .take = take_answer,
                                    .draw = draw_question,
                                    .release = end_question};

/* A sandbox that has put a path before the user must not get that file for a mere paste. */
static bool is_wanted(struct task *task, struct drop *drop)
{
    const struct shown *shown = &drop->ui->display->shown;
    if (!shown_has(shown, drop->path) && !shown_has(shown, drop->text))
        return true;
    struct mode *question = mode_open(drop->ui, &drop_mode, drop, pane_of(drop));
    while (drop->answer == ANSWER_PENDING) {
        if (condition_wait(task, &drop->answered, CLOCK_NEVER) < 0 &&
            drop->answer == ANSWER_PENDING)
            mode_close(question);
    }
    return drop->answer == ANSWER_YES;
}

/* Not on the loop, since the path may lie on a mount that has to wake its sandbox. */
static void open_image(void *argument)
{
    struct drop *drop = argument;
    if (handover_open(drop->path, &drop->fd, NULL) == 0 && !handover_is_image(drop->fd))
        file_close(&drop->fd);
}

/* Returns what to paste, or NULL. */
static char *upload(struct task *task, struct drop *drop, const char *name)
{
    struct display *display = drop->ui->display;
    const char *what = drop->path ? drop->path : "the clipboard's image";
    char *stored = NULL;
    struct error error;
    messages_show(display, "uploading %s to %s; C-c cancels", name, sandbox_title(drop->sandbox));
    const int result = handover_upload(task, drop->sandbox, drop->fd, name, &stored, &error);
    if (result == 0)
        messages_show(display, "uploaded %s to %s (%s)", name, sandbox_title(drop->sandbox), what);
    else
        messages_show(display, "%s",
                      result == -ECANCELED ? "the upload was cancelled" : error.text);
    return stored;
}

/* NULL unless the path lies in that sandbox's own mount. It stays quoted if it needs that. */
static char *translate(struct task *task, const struct drop *drop)
{
    char *mount = drop->ui->layout->mounted_at(task, drop->sandbox);
    const char *below = mount ? path_below(mount, drop->path) : NULL;
    const char *root = sandbox_settings(drop->sandbox)->root;
    char *inside = below ? path_join(root, below) : NULL;
    struct buf pasted = {0};
    const bool was_quoted = !strstr(drop->text, drop->path) || strchr("'\"", *drop->text);
    if (inside && was_quoted && inside[strcspn(inside, SHELL_SPECIALS)])
        text_append_shell_word(&pasted, inside);
    else if (inside)
        buf_append_text(&pasted, inside);
    free(inside);
    free(mount);
    return pasted.length > 0 ? buf_take(&pasted) : NULL;
}

static char *resolve_paste(struct task *task, struct drop *drop)
{
    char *translated = translate(task, drop);
    if (translated)
        return translated;
    task_offload(task, open_image, drop);
    if (drop->fd < 0 || !is_wanted(task, drop))
        return mem_string(drop->text);
    return upload(task, drop, path_name(drop->path));
}

static char *resolve_clipboard(struct task *task, struct drop *drop)
{
    if (clipboard_read_image(task, &drop->fd) == 0 && handover_is_image(drop->fd))
        return upload(task, drop, "clipboard");
    messages_show(drop->ui->display,
                  "the clipboard holds no image, or there is no wl-paste or xclip to read it");
    return NULL;
}

static void carry(struct task *task, void *argument)
{
    struct drop *drop = argument;
    struct ui *ui = drop->ui;
    char *text = drop->text ? resolve_paste(task, drop) : resolve_clipboard(task, drop);
    list_remove(&ui->drops, &drop->link);
    struct pane *pane = task_is_cancelled(task) ? NULL : pane_of(drop);
    if (pane && text)
        pane_send(pane,
                  &(struct vt_input){.kind = VT_INPUT_PASTE, .text = text, .size = strlen(text)});
    /* An agent needs a moment to attach the image before an Enter follows. */
    if (pane && text && drop->fd >= 0 && drop->held.length > 0)
        pane_send(pane, &(struct vt_input){.kind = VT_INPUT_PAUSE});
    struct unpack held = unpack_start(drop->held.data, drop->held.length);
    for (struct vt_input input; pane && held.left > 0 && term_unpack_input(&held, &input);)
        drop_send(ui, pane, &input);
    file_close(&drop->fd);
    buf_free(&drop->held);
    free(text);
    free(drop->text);
    free(drop->path);
    free(drop);
}

static struct drop *start(struct ui *ui, struct pane *pane)
{
    struct drop *drop = MEM_NEW(struct drop);
    *drop = (struct drop){.ui = ui, .pane = pane, .sandbox = pane->sandbox, .fd = -1};
    list_append(&ui->drops, &drop->link);
    drop->task = task_group_spawn(ui->display->launches, carry, drop);
    return drop;
}

static struct drop *under_way(const struct ui *ui, const struct pane *pane)
{
    LIST_EACH (drop, &ui->drops, struct drop, link) {
        if (drop->pane == pane && !task_is_cancelled(drop->task))
            return drop;
    }
    return NULL;
}

void drop_send(struct ui *ui, struct pane *pane, const struct vt_input *input)
{
    struct drop *drop = under_way(ui, pane);
    char *path = NULL;
    if (drop && drop->fd >= 0 && chord_of(input) == CHORD_CTRL('c')) {
        task_cancel(drop->task);
    } else if (drop && drop->held.length < TERMINAL_HELD_MAX) {
        term_pack_input(&drop->held, input);
    } else if (drop) {
        messages_show(ui->display, "too much input is waiting for the upload already");
    } else if (input->kind == VT_INPUT_PASTE && !terminal_is_temporary(pane->terminal) &&
               (path = pasted_path_read(input->text, input->size, places_home()))) {
        drop = start(ui, pane);
        drop->text = mem_copy(input->text, input->size);
        drop->path = path;
    } else {
        window_send(pane, input);
    }
}

int drop_clipboard(struct ui *ui, struct pane *pane, struct error *error)
{
    if (terminal_is_temporary(pane->terminal))
        return error_set(error, ENOTSUP,
                         "an image can be uploaded only to a sandbox with the guest");
    if (under_way(ui, pane))
        return error_set(error, EBUSY, "an upload to this pane is under way");
    start(ui, pane);
    return 0;
}
