#include "core/vt/input.h"

#include "core/vt/unicode.h"

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum {
    MOUSE_SHIFT = 4,
    MOUSE_ALT = 8,
    MOUSE_CTRL = 16,
    MOUSE_MOTION = 32,
    MOUSE_OFFSET = 32,
    MOUSE_UTF8_MAX = 0x7ff,
};

/* Only the marker that would end the paste early is changed: it loses its Escape. */
static void encode_bracketed(const char *text, size_t size, struct buf *bytes)
{
    buf_append_text(bytes, PASTE_START);
    const char *marker = NULL;
    while (size > 0 && (marker = memmem(text, size, PASTE_END, strlen(PASTE_END)))) {
        size_t before = (size_t)(marker - text);
        buf_append(bytes, text, before);
        buf_append_text(bytes, "^");
        text += before + 1;
        size -= before + 1;
    }
    buf_append(bytes, text, size);
    buf_append_text(bytes, PASTE_END);
}

static void encode_as_typed(const char *text, size_t size, struct buf *bytes)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] != '\n')
            buf_append(bytes, text + i, 1);
        else if (i == 0 || text[i - 1] != '\r')
            buf_append_text(bytes, "\r");
    }
}

static bool wants_mouse(const struct vt_mouse *mouse, uint32_t flags)
{
    if (mouse->action != VT_MOUSE_MOVE)
        return (flags & VT_MODE_MOUSE) != 0;
    return (flags & VT_MODE_MOUSE_MOTION) ||
           ((flags & VT_MODE_MOUSE_DRAGS) && mouse->button != VT_BUTTON_NONE);
}

static void append_mouse_value(int value, uint32_t flags, struct buf *bytes)
{
    char text[VT_UTF8_MAX];
    if (flags & VT_MODE_MOUSE_UTF8) {
        uint32_t code = (uint32_t)SMALLER(value + MOUSE_OFFSET, MOUSE_UTF8_MAX);
        buf_append(bytes, text, vt_utf8_encode(code, text));
    } else {
        uint8_t byte = (uint8_t)SMALLER(value + MOUSE_OFFSET, UINT8_MAX);
        buf_append(bytes, &byte, 1);
    }
}

static void encode_mouse(const struct vt_mouse *mouse, uint32_t flags, struct buf *bytes)
{
    bool release = mouse->action == VT_MOUSE_RELEASE;
    int extra = (mouse->modifiers & VT_SHIFT ? MOUSE_SHIFT : 0) |
                (mouse->modifiers & VT_ALT ? MOUSE_ALT : 0) |
                (mouse->modifiers & VT_CTRL ? MOUSE_CTRL : 0) |
                (mouse->action == VT_MOUSE_MOVE ? MOUSE_MOTION : 0);
    if (flags & VT_MODE_MOUSE_SGR) {
        buf_printf(bytes, "\033[<%d;%d;%d%c", (int)mouse->button | extra, mouse->column + 1,
                   mouse->row + 1, release ? 'm' : 'M');
        return;
    }
    buf_append_text(bytes, "\033[M");
    append_mouse_value((release ? VT_BUTTON_NONE : (int)mouse->button) | extra, flags, bytes);
    append_mouse_value(mouse->column + 1, flags, bytes);
    append_mouse_value(mouse->row + 1, flags, bytes);
}

void vt_input_encode(const struct vt_input *input, const struct vt_modes *modes, struct buf *bytes)
{
    switch (input->kind) {
    case VT_INPUT_TEXT:
        buf_append(bytes, input->text, input->size);
        break;
    case VT_INPUT_PASTE:
        if (modes->flags & VT_MODE_BRACKETED_PASTE)
            encode_bracketed(input->text, input->size, bytes);
        else
            encode_as_typed(input->text, input->size, bytes);
        break;
    case VT_INPUT_KEY:
        vt_key_encode(input->key, modes, bytes);
        break;
    case VT_INPUT_MOUSE:
        if (wants_mouse(&input->mouse, modes->flags))
            encode_mouse(&input->mouse, modes->flags, bytes);
        break;
    case VT_INPUT_FOCUS:
        if (modes->flags & VT_MODE_FOCUS)
            buf_append_text(bytes, input->focused ? "\033[I" : "\033[O");
        break;
    case VT_INPUT_PAUSE:
        break;
    }
}
