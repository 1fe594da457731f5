/* Keys, by meaning rather than by bytes, and their names as tmux spells them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/buf.h"
#include "core/vt/screen.h"

/* The bits of xterm's and kitty's modifier parameter, less one. */
enum vt_modifier {
    VT_SHIFT = 1 << 0,
    VT_ALT = 1 << 1,
    VT_CTRL = 1 << 2,
    VT_SUPER = 1 << 3,
    VT_MODIFIERS = VT_SHIFT | VT_ALT | VT_CTRL | VT_SUPER,
};

/* A key is a printable code point or one of these. The values travel between versions. */
enum vt_key_code {
    VT_KEY_TAB = 9,
    VT_KEY_ENTER = 13,
    VT_KEY_ESCAPE = 27,
    VT_KEY_BACKSPACE = 127,
    VT_KEY_UP = 0x110000,
    VT_KEY_DOWN,
    VT_KEY_RIGHT,
    VT_KEY_LEFT,
    VT_KEY_HOME,
    VT_KEY_END,
    VT_KEY_INSERT,
    VT_KEY_DELETE,
    VT_KEY_PAGE_UP,
    VT_KEY_PAGE_DOWN,
    VT_KEY_BEGIN,
    VT_KEY_F1, /* the others follow in order */
    VT_KEY_F12 = VT_KEY_F1 + 11,
};

struct vt_key {
    uint32_t code;
    uint8_t modifiers; /* enum vt_modifier */
};

/*
 * The one spelling of a key, so that equal keys compare equal: control bytes become Ctrl and a
 * character, Shift and a letter is the capital, and with Ctrl it is the small letter and Shift.
 */
struct vt_key vt_key_normalize(struct vt_key key);

/* Reads names such as a, C-c, ^C, M-Left, S-Enter, BTab, PageUp, NPage, Space and F5. */
bool vt_key_parse(const char *name, struct vt_key *key);
void vt_key_append_name(struct vt_key key, struct buf *name);

/* Appends the bytes that a program with these modes expects for a press of the key. */
void vt_key_encode(struct vt_key key, const struct vt_modes *modes, struct buf *bytes);
