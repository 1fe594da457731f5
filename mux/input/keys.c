#include "mux/input/keys.h"

#include "core/base/text.h"
#include "mux/actions/actions.h"
#include "mux/modes/drop.h"

enum { READ_SIZE = 64 * 1024, BUSY_MS = 2000, ESCAPE = 0x1b };

void keys_release(struct keys *keys)
{
    decoder_free(&keys->decoder);
    free(keys->repeating);
}

static void deliver(struct ui *ui, const struct vt_input *input)
{
    struct mode *mode = mode_in_front(ui);
    if (mode) {
        display_redraw(ui->display);
        mode->kind->take(mode, input);
    } else if (layout_pane(ui->layout)) {
        drop_send(ui, layout_pane(ui->layout), input);
    }
}

static bool take_pane_number(struct ui *ui, struct vt_key key)
{
    if (clock_ms() >= ui->numbers_until)
        return false;
    ui->numbers_until = 0;
    display_redraw(ui->display);
    if (key.modifiers != 0 || key.code < '0' || key.code > '9')
        return false;
    char *command = mem_format("select-pane -t %c", (char)key.code);
    actions_run(ui, command);
    free(command);
    return true;
}

/* Without a prefix before it. A popup gets the keys that would move about beneath it. */
static const struct binding *binding_for(const struct keys *keys, struct vt_key key)
{
    const struct bindings *bindings = &keys->ui->config->bindings;
    const struct mode *mode = mode_in_front(keys->ui);
    const struct binding *binding =
        clock_ms() < keys->repeats_until ? bindings_find(bindings, key, keys->repeating) : NULL;
    if (binding && binding->repeats)
        return binding;
    binding = mode && mode->kind->key_table
                  ? bindings_find(bindings, key, mode->kind->key_table(mode))
                  : NULL;
    if (binding || (mode && mode->kind->place == MODE_ON_PANES))
        return binding;
    return bindings_find(bindings, key, BINDINGS_ROOT);
}

/* Returns whether the key was the multiplexer's own. The prefix twice sends it on. */
static bool take_key(struct keys *keys, struct vt_key key)
{
    struct ui *ui = keys->ui;
    const struct config *config = ui->config;
    const bool after_prefix = text_equals(ui->display->key_table, BINDINGS_PREFIX);
    const bool is_prefix =
        bindings_same_key(key, config->prefix) || bindings_same_key(key, config->second_prefix);
    const struct binding *binding = bindings_find(&config->bindings, key, ui->display->key_table);
    display_set_key_table(ui->display, is_prefix && !after_prefix ? BINDINGS_PREFIX : NULL);
    if (ui->display->key_table || take_pane_number(ui, key))
        return true;
    binding = binding || after_prefix ? binding : binding_for(keys, key);
    keys->repeats_until = 0;
    if (!binding)
        return after_prefix && !is_prefix;
    if (binding->repeats) {
        keys->repeats_until = clock_ms() + config_number(config, OPTION_REPEAT_TIME);
        free(keys->repeating);
        keys->repeating = mem_string(binding->table);
    }
    actions_run(ui, binding->command);
    return true;
}

static void take_input(struct keys *keys, const struct vt_input *input)
{
    struct ui *ui = keys->ui;
    if (input->kind == VT_INPUT_FOCUS) {
        ui->display->focus = input->focused ? DISPLAY_FOCUS_IN : DISPLAY_FOCUS_OUT;
        layout_follow_focus(ui->layout);
    } else if (input->kind == VT_INPUT_MOUSE) {
        mouse_take(keys->mouse, &input->mouse);
    } else {
        messages_dismiss(ui->display);
        if (input->kind != VT_INPUT_KEY)
            display_set_key_table(ui->display, NULL);
        if (mode_at(ui, MODE_IN_BAR, NULL) || input->kind != VT_INPUT_KEY ||
            !take_key(keys, input->key))
            deliver(ui, input);
    }
}

static void learn_color(struct ui *ui, int index, uint32_t color)
{
    struct vt_colors *colors = &ui->display->colors;
    if (index >= 0)
        colors->palette[index] = color;
    else
        *(index == DECODED_FOREGROUND ? &colors->foreground : &colors->background) = color;
}

static void take(struct keys *keys, const struct decoded *decoded)
{
    struct ui *ui = keys->ui;
    switch (decoded->kind) {
    case DECODED_NOTHING:
        break;
    case DECODED_INPUT:
        take_input(keys, &decoded->input);
        break;
    case DECODED_LONG_PASTE:
        messages_show(ui->display,
                      "the paste is over %d bytes and was dropped: copy it in as a file",
                      VT_PASTE_MAX);
        break;
    case DECODED_COLOR:
        learn_color(ui, decoded->color_index, decoded->color);
        break;
    case DECODED_NAME:
        abilities_learn_name(&ui->tty->abilities, decoded->input.text);
        display_repaint(ui->display);
        break;
    case DECODED_SYNCHRONIZED:
        ui->tty->abilities.synchronized = true;
        break;
    }
}

static bool goes_straight_to_pane(const struct keys *keys)
{
    const struct ui *ui = keys->ui;
    return layout_pane(ui->layout) && !mode_in_front(ui) && !ui->display->key_table &&
           ui->config->prefix.modifiers != 0;
}

/* Not Escape, a cursor key or the mouse, which should never seem stuck. */
static bool is_ordinary_key(const struct buf *unread)
{
    return unread->length > 0 &&
           (unread->data[0] != ESCAPE || (unread->length > 1 && unread->data[1] != '['));
}

static bool is_busy(const struct mode *mode)
{
    return mode && mode->kind->is_busy && mode->kind->is_busy(mode);
}

/* Keys that are typed ahead of a search in copy mode, or of if-shell, are meant for where it ends.
 */
static void await_mode(struct task *task, struct ui *ui, int64_t deadline)
{
    while ((ui->waiting_lines > 0 || is_busy(mode_in_front(ui))) &&
           condition_wait(task, &ui->display->drawn, deadline) == 0)
        continue;
}

static void take_all(struct task *task, struct keys *keys, bool overdue)
{
    struct ui *ui = keys->ui;
    struct decoder *decoder = &keys->decoder;
    const struct vt_colors colors = ui->display->colors;
    const int64_t deadline = clock_ms() + BUSY_MS;
    struct decoded decoded;
    while (ui->display->course != DISPLAY_LEAVING) {
        if (is_ordinary_key(&decoder->unread))
            await_mode(task, ui, deadline);
        if (goes_straight_to_pane(keys) && decoder_take_burst(decoder, &decoded.input))
            take_input(keys, &decoded.input);
        else if (decoder_next(decoder, overdue, &decoded))
            take(keys, &decoded);
        else
            break;
    }
    if (memcmp(&colors, &ui->display->colors, sizeof(colors)) != 0) {
        LIST_EACH (pane, &ui->layout->panes, struct pane, link)
            terminal_set_colors(pane->terminal, &ui->display->colors);
    }
    display_hurry(ui->display);
}

void keys_keep_reading(struct task *task, void *argument)
{
    struct keys *keys = argument;
    struct ui *ui = keys->ui;
    struct decoder *decoder = &keys->decoder;
    for (;;) {
        int timeout =
            decoder_timeout(decoder, LARGER(config_number(ui->config, OPTION_ESCAPE_TIME), 1));
        int64_t deadline = timeout < 0 ? CLOCK_NEVER : clock_ms() + timeout;
        int result = io_read(task, ui->tty->input, &decoder->unread, READ_SIZE, deadline, NULL);
        if (result == -ECANCELED)
            return;
        if (result < 0 && result != -ETIMEDOUT)
            break;
        if (tty_has_new_size(ui->tty))
            layout_start_over(ui->layout); /* input can overtake the signal */
        take_all(task, keys, result == -ETIMEDOUT);
    }
    display_leave(ui->display);
}
