#include "cli/term/target.h"
#include "cli/term/term.h"
#include "client/terminals/handover.h"
#include "core/base/file.h"
#include "core/base/path.h"

/* Returns the inputs in the order of their delivery, to free. */
static int read_inputs(struct invocation *call, struct vt_input **inputs, size_t *count,
                       struct error *error)
{
    struct strings keys = {0};
    invocation_values(call, "key", &keys);
    const char *text = invocation_operand(call, 1);
    bool enter = invocation_has(call, "enter");
    struct vt_input *next = *inputs = mem_alloc(2 * keys.count + 3, sizeof(**inputs));
    int result = 0;
    if (!text && !enter && keys.count == 0 && !invocation_has(call, "file"))
        result = invocation_misuse(call, error,
                                   "there is nothing to send: give TEXT, --file, --key or --enter");
    if (text && *text) {
        *next++ = (struct vt_input){
            .kind = enter ? VT_INPUT_PASTE : VT_INPUT_TEXT, .text = text, .size = strlen(text)};
        if (enter)
            *next++ = (struct vt_input){.kind = VT_INPUT_PAUSE};
    }
    for (size_t i = 0; i < keys.count && result == 0; i++) {
        next->kind = VT_INPUT_KEY;
        if (!vt_key_parse(keys.items[i], &next->key))
            result = invocation_misuse(call, error,
                                       "'%s' is not a key: write it as tmux does, such as C-c, "
                                       "M-x, S-Enter, Escape, Up or F5",
                                       keys.items[i]);
        /* With another key right behind it, Escape would be read as Alt. */
        if (next++->key.code == VT_KEY_ESCAPE)
            *next++ = (struct vt_input){.kind = VT_INPUT_PAUSE};
    }
    if (enter)
        *next++ = (struct vt_input){.kind = VT_INPUT_KEY, .key.code = VT_KEY_ENTER};
    *count = (size_t)(next - *inputs);
    strings_free(&keys);
    return result;
}

static bool is_settled(const struct target *target)
{
    return target->found != TERMINAL_CONNECTING && terminal_is_flushed(target->terminal) &&
           terminal_state(target->terminal) != TERMINAL_GONE;
}

static int deliver(struct task *task, struct target *target, const struct vt_input *inputs,
                   size_t count, struct error *error)
{
    struct error refusal;
    for (size_t i = 0; i < count; i++) {
        if (terminal_send(target->terminal, &inputs[i], &refusal) < 0)
            return target_fail(target, refusal.code, refusal.text, error);
    }
    int result = 0;
    while (result == 0 && !is_settled(target))
        result = target_await(task, target, error);
    if (target->found == TERMINAL_EXITED && terminal_check_open(target->terminal, &refusal) < 0)
        return target_fail(target, refusal.code, refusal.text, error);
    if (result < 0 && terminal_state(target->terminal) != TERMINAL_GONE)
        return error_prefix(error, result, "the input may or may not have arrived");
    return result;
}

static int check_files(const struct strings *paths, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < paths->count; i++) {
        int fd = -1;
        result = handover_open(paths->items[i], &fd, error);
        file_close(&fd);
    }
    return result;
}

/* An agent attaches a path that is pasted alone, and must have done so before more comes. */
static int hand_over(struct task *task, struct target *target, const char *path, bool is_followed,
                     struct error *error)
{
    int fd = -1;
    char *stored = NULL;
    int result = handover_open(path, &fd, error);
    if (result == 0)
        result = handover_upload(task, target->sandbox, fd, path_name(path), &stored, error);
    if (result == 0) {
        const struct vt_input inputs[] = {
            {.kind = VT_INPUT_PASTE, .text = stored, .size = strlen(stored)},
            {.kind = VT_INPUT_PAUSE},
            {.kind = VT_INPUT_TEXT, .text = " ", .size = 1},
        };
        target_progress(target);
        result = deliver(task, target, inputs, COUNT_OF(inputs) - !is_followed, error);
    }
    file_close(&fd);
    free(stored);
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct vt_input *inputs = NULL;
    size_t count = 0;
    struct target target = {0};
    int result = read_inputs(call, &inputs, &count, error);
    struct strings files = {0};
    invocation_values(call, "file", &files);
    if (result == 0)
        result = check_files(&files, error);
    /* Nothing is uploaded for a terminal that is not there. */
    if (result == 0)
        result = files.count > 0 ? target_attach(task, call, &target, error)
                                 : target_attach_eagerly(task, call, &target, error);
    for (size_t i = 0; result == 0 && i < files.count; i++)
        result = hand_over(task, &target, files.items[i],
                           i + 1 < files.count || invocation_operand(call, 1), error);
    if (result == 0)
        result = deliver(task, &target, inputs, count, error);
    target_close(task, &target);
    strings_free(&files);
    free(inputs);
    return result;
}

const struct command command_term_send = {
    .name = "send",
    .operands = "NAME:TERM [TEXT]",
    .summary = "Type into a terminal",
    .details =
        "Files go first, then TEXT, each key, and Enter. With --enter TEXT is pasted, and Enter\n"
        "follows after a pause, so that an agent's prompt takes it as a key press.\n"
        "Put -- before a TEXT that starts with a dash.",
    .options =
        (const struct command_option[]){
            {.name = "enter", .help = "paste TEXT, then press Enter"},
            {.name = "file",
             .value = "PATH",
             .help = "upload it outside the root and paste its path; may be repeated"},
            {.name = "key",
             .value = "KEY",
             .help = "press a key, such as C-c or Up; may be repeated"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
