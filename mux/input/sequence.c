#include "mux/input/sequence.h"

#include "core/vt/colors.h"
#include "core/vt/unicode.h"

#include <ctype.h>

enum {
    FIELDS = 4,
    PARTS = 3,
    NUMBER_MAX = 0x110000, /* no character */
    OTHER_KEY = 27,        /* CSI 27 ; modifiers ; code ~ */
    KEY_RELEASED = 3,
    KITTY_FIRST = 57344, /* its keys without a character are in the private use area */
    KITTY_LAST = 63743,
    KITTY_KEYPAD = 57399,
    MOUSE_OFFSET = 32,
    MOUSE_MOTION = 32,
};

/* Numbers separated by semicolons, each with parts separated by colons. Missing ones are 0. */
struct parameters {
    char prefix;
    uint32_t at[FIELDS][PARTS];
    const char *ending;
};

static const uint32_t BY_LETTER[128] = {
    ['A'] = VT_KEY_UP,     ['B'] = VT_KEY_DOWN,   ['C'] = VT_KEY_RIGHT,  ['D'] = VT_KEY_LEFT,
    ['E'] = VT_KEY_BEGIN,  ['F'] = VT_KEY_END,    ['H'] = VT_KEY_HOME,   ['P'] = VT_KEY_F1,
    ['Q'] = VT_KEY_F1 + 1, ['R'] = VT_KEY_F1 + 2, ['S'] = VT_KEY_F1 + 3,
};

static const uint32_t BY_NUMBER[] = {
    [1] = VT_KEY_HOME,    [2] = VT_KEY_INSERT,    [3] = VT_KEY_DELETE,   [4] = VT_KEY_END,
    [5] = VT_KEY_PAGE_UP, [6] = VT_KEY_PAGE_DOWN, [7] = VT_KEY_HOME,     [8] = VT_KEY_END,
    [11] = VT_KEY_F1,     [12] = VT_KEY_F1 + 1,   [13] = VT_KEY_F1 + 2,  [14] = VT_KEY_F1 + 3,
    [15] = VT_KEY_F1 + 4, [17] = VT_KEY_F1 + 5,   [18] = VT_KEY_F1 + 6,  [19] = VT_KEY_F1 + 7,
    [20] = VT_KEY_F1 + 8, [21] = VT_KEY_F1 + 9,   [23] = VT_KEY_F1 + 10, [24] = VT_KEY_F12,
};

/* clang-format off */
static const uint32_t KITTY_KEYPAD_KEYS[] = {
    '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '.', '/', '*', '-', '+', VT_KEY_ENTER, '=',
    ',', VT_KEY_LEFT, VT_KEY_RIGHT, VT_KEY_UP, VT_KEY_DOWN, VT_KEY_PAGE_UP, VT_KEY_PAGE_DOWN,
    VT_KEY_HOME, VT_KEY_END, VT_KEY_INSERT, VT_KEY_DELETE, VT_KEY_BEGIN,
};
/* clang-format on */

void sequence_set_key(struct decoded *decoded, uint32_t code, uint8_t modifiers)
{
    decoded->kind = DECODED_INPUT;
    decoded->input.kind = VT_INPUT_KEY;
    decoded->input.key = vt_key_normalize((struct vt_key){code, modifiers});
}

static struct parameters parse(const char *body)
{
    struct parameters found = {0};
    if (*body >= '<' && *body <= '?')
        found.prefix = *body++;
    for (size_t field = 0, part = 0; *body >= '0' && *body <= ';'; body++) {
        if (*body == ';') {
            field++;
            part = 0;
        } else if (*body == ':') {
            part++;
        } else if (field < FIELDS && part < PARTS) {
            uint32_t *number = &found.at[field][part];
            *number = SMALLER(*number * 10 + (uint32_t)(*body - '0'), NUMBER_MAX);
        }
    }
    found.ending = body;
    return found;
}

static uint8_t modifiers_of(uint32_t parameter)
{
    return parameter > 0 ? (parameter - 1) & VT_MODIFIERS : 0;
}

static void set_special(struct decoded *decoded, uint32_t code, uint8_t modifiers)
{
    if (code != 0)
        sequence_set_key(decoded, code, modifiers);
}

static void set_character(struct decoded *decoded, uint32_t code, uint8_t modifiers)
{
    if (code >= NUMBER_MAX)
        return;
    if (code >= KITTY_KEYPAD && code - KITTY_KEYPAD < COUNT_OF(KITTY_KEYPAD_KEYS))
        sequence_set_key(decoded, KITTY_KEYPAD_KEYS[code - KITTY_KEYPAD], modifiers);
    else if (code == '\b')
        sequence_set_key(decoded, VT_KEY_BACKSPACE, modifiers);
    else if ((code < KITTY_FIRST || code > KITTY_LAST) && (code < 128 || vt_code_width(code) >= 0))
        set_special(decoded, code, modifiers);
}

/* Shift is already part of a character such as "%". */
static void set_shifted(struct decoded *decoded, uint32_t code, uint8_t modifiers)
{
    bool spent = code > ' ' && code != VT_KEY_BACKSPACE && !(code < 128 && isalpha((int)code));
    set_character(decoded, code, spent ? modifiers & (uint8_t)~VT_SHIFT : modifiers);
}

static void read_kitty_key(const uint32_t *codes, uint8_t modifiers, struct decoded *decoded)
{
    if (modifiers & VT_CTRL && codes[0] >= 128 && codes[2] != 0)
        set_character(decoded, codes[2], modifiers); /* C-c on a Cyrillic or Greek layout */
    else if (modifiers & VT_SHIFT && codes[1] != 0)
        set_shifted(decoded, codes[1], modifiers);
    else
        set_character(decoded, codes[0], modifiers);
}

static void set_mouse(struct decoded *decoded, uint32_t code, int column, int row, bool released)
{
    uint32_t button = code & ~(uint32_t)(MOUSE_MOTION | 4 | 8 | 16);
    if (button > VT_WHEEL_RIGHT || column < 1 || row < 1)
        return;
    enum vt_mouse_action action = released ? VT_MOUSE_RELEASE : VT_MOUSE_PRESS;
    decoded->kind = DECODED_INPUT;
    decoded->input.kind = VT_INPUT_MOUSE;
    decoded->input.mouse = (struct vt_mouse){
        .action = code & MOUSE_MOTION ? VT_MOUSE_MOVE : action,
        .button = (enum vt_mouse_button)button,
        .modifiers = (code >> 2) & (VT_SHIFT | VT_ALT | VT_CTRL),
        .column = column - 1,
        .row = row - 1,
    };
}

void sequence_read_old_mouse(const uint8_t *bytes, struct decoded *decoded)
{
    uint32_t code = (uint32_t)bytes[0] - MOUSE_OFFSET;
    bool released = (code & (VT_WHEEL_UP | VT_BUTTON_NONE)) == VT_BUTTON_NONE;
    set_mouse(decoded, code, bytes[1] - MOUSE_OFFSET, bytes[2] - MOUSE_OFFSET, released);
}

static void read_report(const struct parameters *found, struct decoded *decoded)
{
    char final = *found->ending;
    if (found->prefix == '<' && (final == 'M' || final == 'm'))
        set_mouse(decoded, found->at[0][0], (int)found->at[1][0], (int)found->at[2][0],
                  final == 'm');
    else if (found->prefix == '?' && strcmp(found->ending, "$y") == 0 && found->at[0][0] == 2026 &&
             (found->at[1][0] == 1 || found->at[1][0] == 2))
        decoded->kind = DECODED_SYNCHRONIZED;
}

static void read_key(const struct parameters *found, struct decoded *decoded)
{
    uint32_t number = found->at[0][0];
    uint8_t modifiers = modifiers_of(found->at[1][0]);
    uint8_t final = *found->ending & 0x7f;
    if (final == 'u')
        read_kitty_key(found->at[0], modifiers, decoded);
    else if (final == '~' && number == OTHER_KEY)
        set_shifted(decoded, found->at[2][0], modifiers);
    else if ((final == '~' || final == '^') && number < COUNT_OF(BY_NUMBER))
        set_special(decoded, BY_NUMBER[number], final == '^' ? VT_CTRL : modifiers);
    else if (final == 'Z')
        sequence_set_key(decoded, VT_KEY_TAB, modifiers | VT_SHIFT);
    else if (final >= 'a' && final <= 'd' && number == 0) /* rxvt */
        sequence_set_key(decoded, BY_LETTER[toupper(final)], VT_SHIFT);
    else if (number <= 1)
        set_special(decoded, BY_LETTER[final], modifiers);
}

void sequence_read_csi(const char *body, struct decoded *decoded)
{
    const struct parameters found = parse(body);
    if (found.prefix) {
        read_report(&found, decoded);
    } else if (*body == 'I' || *body == 'O') {
        decoded->kind = DECODED_INPUT;
        decoded->input = (struct vt_input){.kind = VT_INPUT_FOCUS, .focused = *body == 'I'};
    } else if (*body == '[' && body[1] >= 'A' && body[1] <= 'E') { /* the Linux console */
        sequence_set_key(decoded, VT_KEY_F1 + (uint32_t)(body[1] - 'A'), 0);
    } else if (found.at[1][1] != KEY_RELEASED) {
        read_key(&found, decoded);
    }
}

void sequence_read_ss3(const char *body, struct decoded *decoded)
{
    const struct parameters found = parse(body);
    uint8_t modifiers = modifiers_of(LARGER(found.at[0][0], found.at[1][0]));
    uint8_t final = *found.ending & 0x7f;
    if (final == 'M' || (final >= 'j' && final <= 'y')) /* the keypad */
        sequence_set_key(decoded, final - '@', modifiers);
    else if (final >= 'a' && final <= 'd') /* rxvt */
        sequence_set_key(decoded, BY_LETTER[toupper(final)], VT_CTRL);
    else
        set_special(decoded, BY_LETTER[final], modifiers);
}

/* Only colours count. A clipboard's content, which is never asked for, goes nowhere. */
void sequence_read_osc(const char *body, struct decoded *decoded)
{
    const struct parameters found = parse(body);
    uint32_t number = found.at[0][0];
    if (!vt_colors_parse(found.ending, &decoded->color))
        return;
    if (number == 10 || number == 11)
        decoded->color_index = number == 10 ? DECODED_FOREGROUND : DECODED_BACKGROUND;
    else if (number == 4 && found.at[1][0] < VT_BASIC_COLORS)
        decoded->color_index = (int)found.at[1][0];
    else
        return;
    decoded->kind = DECODED_COLOR;
}
