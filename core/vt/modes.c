/* Setting, reporting and resetting modes. */
#include "core/vt/cursor.h"
#include "core/vt/dispatch.h"
#include "core/vt/edit.h"

enum {
    MODE_COLUMNS = 3,
    MODE_ALTERNATE = 47,
    MODE_ALTERNATE_CLEARING = 1047,
    MODE_SAVE_CURSOR = 1048,
    MODE_ALTERNATE_SAVING = 1049,
    MODE_GRAPHEME_CLUSTERS = 2027,
    /* Only presses reach a pane, so a program is not promised repeats and releases. */
    KITTY_SUPPORTED =
        VT_KITTY_DISAMBIGUATE | VT_KITTY_ALTERNATE_KEYS | VT_KITTY_ALL_KEYS | VT_KITTY_TEXT,
};

enum mode_report { UNKNOWN, SET, RESET, ALWAYS_SET };

static const struct {
    char prefix;
    int number;
    uint32_t mode;
} MODES[] = {
    {0, 4, VT_MODE_INSERT},
    {0, 20, VT_MODE_NEWLINE},
    {'?', 1, VT_MODE_APPLICATION_CURSOR},
    {'?', 5, VT_MODE_REVERSE_VIDEO},
    {'?', 6, VT_MODE_ORIGIN},
    {'?', 7, VT_MODE_AUTOWRAP},
    {'?', 25, VT_MODE_CURSOR_VISIBLE},
    {'?', MODE_ALTERNATE, VT_MODE_ALTERNATE_SCREEN},
    {'?', 66, VT_MODE_APPLICATION_KEYPAD},
    {'?', 69, VT_MODE_SIDE_MARGINS},
    {'?', 1000, VT_MODE_MOUSE_CLICKS},
    {'?', 1002, VT_MODE_MOUSE_DRAGS},
    {'?', 1003, VT_MODE_MOUSE_MOTION},
    {'?', 1004, VT_MODE_FOCUS},
    {'?', 1005, VT_MODE_MOUSE_UTF8},
    {'?', 1006, VT_MODE_MOUSE_SGR},
    {'?', MODE_ALTERNATE_CLEARING, VT_MODE_ALTERNATE_SCREEN},
    {'?', MODE_ALTERNATE_SAVING, VT_MODE_ALTERNATE_SCREEN},
    {'?', 2004, VT_MODE_BRACKETED_PASTE},
    {'?', 2026, VT_MODE_SYNCHRONIZED},
};

static uint32_t find_mode(char prefix, int number)
{
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        if (MODES[i].prefix == prefix && MODES[i].number == number)
            return MODES[i].mode;
    }
    return 0;
}

static struct vt_kitty_stack *kitty_stack(struct vt *vt)
{
    return &vt->kitty[vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN)];
}

static void publish_kitty(struct vt *vt)
{
    const struct vt_kitty_stack *stack = kitty_stack(vt);
    vt->screen.modes.kitty = stack->flags[stack->depth];
}

static void switch_screen(struct vt *vt, bool alternate, bool clears)
{
    if (alternate == vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN))
        return;
    if (alternate)
        vt->main_cursor = vt->cursor;
    vt_edit_swap_screens(vt);
    for (int y = 0; !alternate && clears && y < vt->hidden.rows; y++)
        vt_row_free(vt->hidden.lines[y]);
    vt_set_mode(vt, VT_MODE_ALTERNATE_SCREEN, alternate);
    vt->kitty[1] = (struct vt_kitty_stack){0};
    publish_kitty(vt);
}

static void set_alternate(struct vt *vt, int number, bool on)
{
    const bool saves = number == MODE_ALTERNATE_SAVING;
    if (saves && on)
        vt_cursor_save(vt);
    switch_screen(vt, on, number != MODE_ALTERNATE);
    if (saves && on)
        vt_edit_erase_rows(vt, 0, vt->screen.rows);
    else if (saves)
        vt_cursor_restore(vt);
}

static void set_mode(struct vt *vt, char prefix, int number, bool on)
{
    uint32_t mode = find_mode(prefix, number);
    if (mode == VT_MODE_ALTERNATE_SCREEN) {
        set_alternate(vt, number, on);
        return;
    }
    if (mode & VT_MODE_MOUSE)
        vt_set_mode(vt, VT_MODE_MOUSE, false);
    vt->frame_ended |= mode == VT_MODE_SYNCHRONIZED && !on && vt_has_mode(vt, mode);
    vt_set_mode(vt, mode, on);
    bool clears = prefix && number == MODE_COLUMNS;
    if (mode == VT_MODE_SIDE_MARGINS && !on) {
        vt->cursor.x = vt_column(vt);
        vt->left = 0;
        vt->right = vt->screen.columns - 1;
    }
    if (clears) {
        vt_cursor_reset_margins(vt);
        vt_edit_clear_screen(vt);
    }
    if (clears || mode == VT_MODE_ORIGIN) {
        vt_cursor_home(vt);
    } else if (prefix && number == MODE_SAVE_CURSOR && on) {
        vt_cursor_save(vt);
    } else if (prefix && number == MODE_SAVE_CURSOR) {
        vt_cursor_restore(vt);
    }
}

void vt_dispatch_modes(struct vt *vt, const struct vt_sequence *sequence)
{
    for (int i = 0; i < sequence->count; i++) {
        const int number = vt_parameter(sequence, i, 0);
        const uint32_t mode = find_mode(sequence->prefix, number);
        const bool was_saved = vt->saved_modes & mode;
        if (sequence->final == 's')
            vt->saved_modes = (vt->saved_modes & ~mode) | (vt->screen.modes.flags & mode);
        else if (sequence->final != 'r')
            set_mode(vt, sequence->prefix, number, sequence->final == 'h');
        else if (was_saved != vt_has_mode(vt, mode))
            set_mode(vt, sequence->prefix, number, was_saved);
    }
}

void vt_dispatch_mode_query(struct vt *vt, const struct vt_sequence *sequence)
{
    int number = vt_parameter(sequence, 0, 0);
    uint32_t mode = find_mode(sequence->prefix, number);
    enum mode_report report = UNKNOWN;
    if (mode)
        report = vt_has_mode(vt, mode) ? SET : RESET;
    else if (sequence->prefix && number == MODE_GRAPHEME_CLUSTERS)
        report = ALWAYS_SET;
    vt_reply(vt, "\033[%s%d;%d$y", sequence->prefix ? "?" : "", number, report);
}

static void change_kitty_flags(uint8_t *current, uint8_t flags, int how)
{
    if (how == 1)
        *current = flags;
    else if (how == 2)
        *current |= flags;
    else if (how == 3)
        *current &= (uint8_t)~flags;
}

void vt_dispatch_kitty(struct vt *vt, const struct vt_sequence *sequence)
{
    struct vt_kitty_stack *stack = kitty_stack(vt);
    uint8_t flags = (uint8_t)(vt_parameter(sequence, 0, 0) & KITTY_SUPPORTED);
    if (sequence->prefix == '?') {
        vt_reply(vt, "\033[?%du", stack->flags[stack->depth]);
    } else if (sequence->prefix == '=') {
        change_kitty_flags(&stack->flags[stack->depth], flags, vt_count(sequence, 1));
    } else if (sequence->prefix == '>') {
        if (stack->depth == VT_KITTY_STACK - 1)
            memmove(stack->flags, stack->flags + 1, (size_t)stack->depth--);
        stack->flags[++stack->depth] = flags;
    } else if (vt_count(sequence, 0) > stack->depth) {
        *stack = (struct vt_kitty_stack){0};
    } else {
        stack->depth -= vt_count(sequence, 0);
    }
    publish_kitty(vt);
}

void vt_soft_reset(struct vt *vt)
{
    vt_set_mode(vt,
                VT_MODE_INSERT | VT_MODE_ORIGIN | VT_MODE_APPLICATION_CURSOR |
                    VT_MODE_APPLICATION_KEYPAD | VT_MODE_SIDE_MARGINS,
                false);
    vt_set_mode(vt, VT_MODE_CURSOR_VISIBLE | VT_MODE_AUTOWRAP, true);
    vt->cursor = (struct vt_cursor){.x = vt_column(vt), .y = vt->cursor.y};
    vt->saved[vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN)] = (struct vt_cursor){0};
    vt_cursor_reset_margins(vt);
    buf_truncate(&vt->link, 0);
}

void vt_full_reset(struct vt *vt)
{
    switch_screen(vt, true, true);
    switch_screen(vt, false, true);
    vt->saved[1] = (struct vt_cursor){0};
    vt_reset_colors(vt, 0, VT_PALETTE_SIZE);
    memset(vt->kitty, 0, sizeof(vt->kitty));
    vt->screen.modes = (struct vt_modes){0};
    vt->screen.cursor_shape = VT_CURSOR_DEFAULT;
    vt_soft_reset(vt);
    vt_reports_clear(&vt->reports);
    vt->saved_modes = vt->screen.modes.flags;
    vt_cursor_reset_tabs(vt);
    vt_edit_clear_screen(vt);
    vt_cursor_set(vt, 0, 0);
}
