/* A key's bytes: as xterm sends them, with modifyOtherKeys, or in the kitty keyboard protocol. */
#include "core/vt/key.h"
#include "core/vt/unicode.h"

/* From VT_KEY_UP on: CSI number ; modifiers final. */
static const struct {
    uint8_t number;
    char final;
} FUNCTION_KEYS[] = {
    {1, 'A'},  {1, 'B'},  {1, 'C'},  {1, 'D'},  {1, 'H'},  {1, 'F'},  {2, '~'},  {3, '~'},
    {5, '~'},  {6, '~'},  {1, 'E'},  {1, 'P'},  {1, 'Q'},  {1, 'R'},  {1, 'S'},  {15, '~'},
    {17, '~'}, {18, '~'}, {19, '~'}, {20, '~'}, {21, '~'}, {23, '~'}, {24, '~'},
};

enum { KITTY_F3 = 13, NO_CONTROL = -1 };

static bool is_control_key(uint32_t code)
{
    return code < ' ' || code == VT_KEY_BACKSPACE;
}

static bool uses_kitty(const struct vt_modes *modes)
{
    return (modes->kitty & (VT_KITTY_DISAMBIGUATE | VT_KITTY_ALL_KEYS)) != 0;
}

static void encode_function_key(struct vt_key key, const struct vt_modes *modes, struct buf *bytes)
{
    int number = FUNCTION_KEYS[key.code - VT_KEY_UP].number;
    char final = FUNCTION_KEYS[key.code - VT_KEY_UP].final;
    if (uses_kitty(modes) && final == 'R') { /* which would read as a cursor report */
        number = KITTY_F3;
        final = '~';
    }
    bool application = key.code >= VT_KEY_F1 || (modes->flags & VT_MODE_APPLICATION_CURSOR);
    if (key.modifiers)
        buf_printf(bytes, "\033[%d;%d%c", number, key.modifiers + 1, final);
    else if (final == '~')
        buf_printf(bytes, "\033[%d~", number);
    else
        buf_printf(bytes, "\033%c%c", application && !uses_kitty(modes) ? 'O' : '[', final);
}

/* The byte that Ctrl makes of a key. */
static int control_byte(uint32_t code)
{
    static const char keys[] = " 2345678/-?\177";
    static const char bytes[] = "\0\0\033\034\035\036\037\177\037\037\177\b";
    if ((code >= '@' && code <= '_') || (code >= 'a' && code <= 'z'))
        return (int)(code & 0x1f);
    const char *found = code <= VT_KEY_BACKSPACE ? memchr(keys, (int)code, sizeof(keys) - 1) : NULL;
    return found ? bytes[found - keys] : NO_CONTROL;
}

static void encode_legacy(struct vt_key key, const struct vt_modes *modes, struct buf *bytes)
{
    if (key.modifiers & VT_ALT)
        buf_append_text(bytes, "\033");
    int control = key.modifiers & VT_CTRL ? control_byte(key.code) : NO_CONTROL;
    if (key.code == VT_KEY_TAB && (key.modifiers & VT_SHIFT)) {
        buf_append_text(bytes, "\033[Z");
    } else if (key.code == VT_KEY_ENTER && (modes->flags & VT_MODE_NEWLINE)) {
        buf_append_text(bytes, "\r\n");
    } else {
        char text[VT_UTF8_MAX];
        uint32_t code = control == NO_CONTROL ? key.code : (uint32_t)control;
        buf_append(bytes, text, vt_utf8_encode(code, text));
    }
}

static struct vt_key with_shift_spelled_out(struct vt_key key)
{
    key.modifiers |= key.code >= 'A' && key.code <= 'Z' ? VT_SHIFT : 0;
    return key;
}

static bool makes_text(struct vt_key key)
{
    return !is_control_key(key.code) && (key.modifiers & ~VT_SHIFT) == 0;
}

static bool needs_kitty(struct vt_key key, const struct vt_modes *modes)
{
    if (!uses_kitty(modes))
        return false;
    return (modes->kitty & VT_KITTY_ALL_KEYS) || key.code == VT_KEY_ESCAPE ||
           (key.modifiers != 0 && !makes_text(key));
}

static void encode_kitty(struct vt_key key, const struct vt_modes *modes, struct buf *bytes)
{
    key = with_shift_spelled_out(key);
    bool letter = (key.code | 0x20) >= 'a' && (key.code | 0x20) <= 'z';
    buf_printf(bytes, "\033[%u", letter ? key.code | 0x20 : key.code);
    if (letter && (key.modifiers & VT_SHIFT) && (modes->kitty & VT_KITTY_ALTERNATE_KEYS))
        buf_printf(bytes, ":%u", key.code & ~0x20U);
    if (makes_text(key) && (modes->kitty & VT_KITTY_TEXT))
        buf_printf(bytes, ";%d;%u", key.modifiers + 1, key.code);
    else if (key.modifiers)
        buf_printf(bytes, ";%d", key.modifiers + 1);
    buf_append_text(bytes, "u");
}

/* Level 1 is for the keys that would otherwise lose a modifier; level 2 is for all. */
static bool needs_modify_other_keys(struct vt_key key, int level)
{
    bool back_tab = key.code == VT_KEY_TAB && key.modifiers == VT_SHIFT;
    if (level == 0 || key.modifiers == 0 || makes_text(key) || back_tab)
        return false;
    return level == 2 || (key.modifiers & (VT_SHIFT | VT_SUPER)) ||
           ((key.modifiers & VT_CTRL) && control_byte(key.code) == NO_CONTROL);
}

void vt_key_encode(struct vt_key key, const struct vt_modes *modes, struct buf *bytes)
{
    key = vt_key_normalize(key);
    if (key.code > VT_KEY_F12)
        return;
    if (key.code >= VT_KEY_UP) {
        encode_function_key(key, modes, bytes);
    } else if (needs_kitty(key, modes)) {
        encode_kitty(key, modes, bytes);
    } else if (needs_modify_other_keys(key, modes->modify_other_keys)) {
        key = with_shift_spelled_out(key);
        bool capital = key.code >= 'a' && key.code <= 'z' && (key.modifiers & VT_SHIFT);
        buf_printf(bytes, "\033[27;%d;%u~", key.modifiers + 1,
                   capital ? key.code ^ 0x20 : key.code);
    } else {
        encode_legacy(key, modes, bytes);
    }
}
