#include "mux/input/keys.h"

#include "core/base/text.h"
#include "mux/actions/actions.h"
#include "mux/copy/copy.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/prompt.h"
#include "mux/state.h"
#include "mux/window.h"

enum { READ_SIZE = 64 * 1024, REPEAT_MS = 500, HISTORY_MS = 2000, ESCAPE = 0x1b };

void keys_follow_focus(struct mux *mux)
{
    struct keys *keys = &mux->keys;
    struct pane *pane = keys->focus == KEYS_FOCUS_OUT ? NULL : mux_pane(mux);
    if (pane == keys->attending)
        return;
    if (keys->attending)
        pane_send(keys->attending, &(struct vt_input){.kind = VT_INPUT_FOCUS, .focused = false});
    if (pane)
        pane_send(pane, &(struct vt_input){.kind = VT_INPUT_FOCUS, .focused = true});
    keys->attending = pane;
}

void keys_forget_pane(struct mux *mux, const struct pane *pane)
{
    if (mux->keys.attending == pane)
        mux->keys.attending = NULL;
}

bool keys_await_pane_number(struct mux *mux)
{
    if (clock_ms() >= mux->keys.numbers_until)
        return false;
    mux_redraw_at(mux, mux->keys.numbers_until);
    return true;
}

void keys_append_name(const struct mux *mux, const struct binding *binding, struct buf *out)
{
    if (!binding->direct) {
        vt_key_append_name(mux->config.prefix, out);
        buf_append_byte(out, ' ');
    }
    vt_key_append_name(binding->key, out);
}

bool keys_append_for(const struct mux *mux, const char *command, struct buf *out)
{
    for (size_t i = 0; i < mux->config.bindings.count; i++) {
        const struct binding *binding = &mux->config.bindings.items[i];
        if (text_equals(binding->command, command)) {
            keys_append_name(mux, binding, out);
            return true;
        }
    }
    return false;
}

static void deliver(struct mux *mux, const struct vt_input *input)
{
    struct pane *pane = mux_pane(mux);
    if (mux->prompt)
        prompt_take(mux, input);
    else if (mux->menu)
        menu_take(mux, input);
    else if (pane && pane->copy)
        copy_take(pane, input);
    else if (pane)
        pane_send(pane, input);
}

static bool take_pane_number(struct mux *mux, struct vt_key key)
{
    if (!keys_await_pane_number(mux))
        return false;
    mux->keys.numbers_until = 0;
    mux_redraw(mux);
    if (key.modifiers != 0 || key.code < '0' || key.code > '9')
        return false;
    char *command = mem_format("select-pane -t %c", (char)key.code);
    actions_run(mux, command);
    free(command);
    return true;
}

static const struct binding *binding_for(struct mux *mux, struct vt_key key, bool after_prefix)
{
    bool repeating = clock_ms() < mux->keys.repeats_until;
    const struct binding *binding =
        after_prefix || repeating ? bindings_find(&mux->config.bindings, key, false) : NULL;
    if (after_prefix || (binding && binding->repeats))
        return binding;
    return bindings_find(&mux->config.bindings, key, true);
}

/* Returns whether the key was the multiplexer's own. The prefix twice sends it on. */
static bool take_key(struct mux *mux, struct vt_key key)
{
    struct keys *keys = &mux->keys;
    bool after_prefix = keys->after_prefix;
    bool is_prefix = bindings_same_key(key, mux->config.prefix);
    keys->after_prefix = is_prefix && !after_prefix;
    if (keys->after_prefix || take_pane_number(mux, key))
        return true;
    const struct binding *binding = binding_for(mux, key, after_prefix);
    keys->repeats_until = binding && binding->repeats ? clock_ms() + REPEAT_MS : 0;
    if (binding)
        actions_run(mux, binding->command);
    return binding || (after_prefix && !is_prefix);
}

static void take_input(struct mux *mux, const struct vt_input *input)
{
    if (input->kind == VT_INPUT_FOCUS) {
        mux->keys.focus = input->focused ? KEYS_FOCUS_IN : KEYS_FOCUS_OUT;
        keys_follow_focus(mux);
    } else if (input->kind == VT_INPUT_MOUSE) {
        mouse_take(mux, &input->mouse);
    } else {
        messages_dismiss(mux);
        mux->keys.after_prefix &= input->kind == VT_INPUT_KEY;
        if (mux->prompt || input->kind != VT_INPUT_KEY || !take_key(mux, input->key))
            deliver(mux, input);
    }
}

static void learn_color(struct mux *mux, int index, uint32_t color)
{
    struct vt_colors *colors = &mux->colors;
    if (index >= 0)
        colors->palette[index] = color;
    else
        *(index == DECODED_FOREGROUND ? &colors->foreground : &colors->background) = color;
}

static void take(struct mux *mux, const struct decoded *decoded)
{
    switch (decoded->kind) {
    case DECODED_NOTHING:
        break;
    case DECODED_INPUT:
        take_input(mux, &decoded->input);
        break;
    case DECODED_LONG_PASTE:
        messages_show(mux, "the paste is over %d bytes and was dropped: copy it in as a file",
                      VT_PASTE_MAX);
        break;
    case DECODED_COLOR:
        learn_color(mux, decoded->color_index, decoded->color);
        break;
    case DECODED_NAME:
        abilities_learn_name(&mux->tty.abilities, decoded->input.text);
        frame_repaint(mux);
        break;
    case DECODED_SYNCHRONIZED:
        mux->tty.abilities.synchronized = true;
        break;
    }
}

static bool goes_straight_to_pane(const struct mux *mux)
{
    return mux_pane(mux) && !mux_pane(mux)->copy && !mux->menu && !mux->prompt &&
           !mux->keys.after_prefix && mux->config.prefix.modifiers != 0;
}

/* Not Escape, a cursor key or the mouse, which should never seem stuck. */
static bool is_ordinary_key(const struct buf *unread)
{
    return unread->length > 0 &&
           (unread->data[0] != ESCAPE || (unread->length > 1 && unread->data[1] != '['));
}

/* Keys that are typed ahead of a search or a scroll in copy mode are meant for where it ends. */
static void await_history(struct task *task, struct mux *mux, int64_t deadline)
{
    while (!mux->prompt && mux_pane(mux) && mux_pane(mux)->copy && copy_is_busy(mux_pane(mux)) &&

           condition_wait(task, &mux->frame.tended, deadline) == 0)
        continue;
}

static void take_all(struct task *task, struct mux *mux, bool overdue)
{
    struct decoder *decoder = &mux->keys.decoder;
    const struct vt_colors colors = mux->colors;
    const int64_t deadline = clock_ms() + HISTORY_MS;
    struct decoded decoded;
    while (!mux->leaving) {
        if (is_ordinary_key(&decoder->unread))
            await_history(task, mux, deadline);
        if (goes_straight_to_pane(mux) && decoder_take_burst(decoder, &decoded.input))
            take_input(mux, &decoded.input);
        else if (decoder_next(decoder, overdue, &decoded))
            take(mux, &decoded);
        else
            break;
    }
    if (memcmp(&colors, &mux->colors, sizeof(colors)) != 0) {
        LIST_EACH (pane, &mux->panes, struct pane, link)
            terminal_set_colors(pane->terminal, &mux->colors);
    }
    frame_hurry(mux);
}

void keys_keep_reading(struct task *task, void *argument)
{
    struct mux *mux = argument;
    struct decoder *decoder = &mux->keys.decoder;
    for (;;) {
        int patience = decoder_patience(decoder);
        int64_t deadline = patience < 0 ? CLOCK_NEVER : clock_ms() + patience;
        int result = io_read(task, mux->tty.input, &decoder->unread, READ_SIZE, deadline, NULL);
        if (result == -ECANCELED)
            return;
        if (result < 0 && result != -ETIMEDOUT)
            break;
        if (tty_has_new_size(&mux->tty))
            frame_start_over(mux); /* input can overtake the signal */
        take_all(task, mux, result == -ETIMEDOUT);
    }
    mux_leave(mux);
}
