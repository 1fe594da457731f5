/*
 * What a user gives to a program. It stays in this form until it reaches the emulator, which
 * alone knows the modes that the program has asked for at that moment.
 */
#pragma once

#include "core/vt/key.h"

/* The values of these enumerations travel between versions. */
enum vt_mouse_action { VT_MOUSE_PRESS, VT_MOUSE_RELEASE, VT_MOUSE_MOVE };

/* Numbered as xterm reports them. */
enum vt_mouse_button {
    VT_BUTTON_LEFT = 0,
    VT_BUTTON_MIDDLE = 1,
    VT_BUTTON_RIGHT = 2,
    VT_BUTTON_NONE = 3,
    VT_WHEEL_UP = 64,
    VT_WHEEL_DOWN = 65,
    VT_WHEEL_LEFT = 66,
    VT_WHEEL_RIGHT = 67,
};

struct vt_mouse {
    enum vt_mouse_action action;
    enum vt_mouse_button button; /* for a move, the one held down */
    uint8_t modifiers;
    int column; /* from 0, within the terminal */
    int row;
};

enum vt_input_kind {
    VT_INPUT_TEXT,  /* bytes, as they are */
    VT_INPUT_PASTE, /* bracketed if the program wants that; else line feeds become Enter */
    VT_INPUT_KEY,
    VT_INPUT_MOUSE, /* dropped unless the program wants it */
    VT_INPUT_FOCUS, /* likewise */
    VT_INPUT_PAUSE, /* holds later input back until the program has had time to read the earlier */
};

struct vt_input {
    enum vt_input_kind kind;
    const char *text; /* at most VT_PASTE_MAX bytes */
    size_t size;
    struct vt_key key;
    struct vt_mouse mouse;
    bool focused;
};

/* Appends the bytes that a program with these modes expects, which may be none. */
void vt_input_encode(const struct vt_input *input, const struct vt_modes *modes, struct buf *bytes);
