#include "core/vt/key.h"

#include <strings.h>

#include "core/vt/unicode.h"

/* The first name of a key is the one that is printed. */
static const struct {
    const char *name;
    uint32_t code;
} NAMES[] = {
    {"Enter", VT_KEY_ENTER},
    {"Return", VT_KEY_ENTER},
    {"Tab", VT_KEY_TAB},
    {"Escape", VT_KEY_ESCAPE},
    {"Esc", VT_KEY_ESCAPE},
    {"BSpace", VT_KEY_BACKSPACE},
    {"Backspace", VT_KEY_BACKSPACE},
    {"Space", ' '},
    {"Up", VT_KEY_UP},
    {"Down", VT_KEY_DOWN},
    {"Right", VT_KEY_RIGHT},
    {"Left", VT_KEY_LEFT},
    {"Home", VT_KEY_HOME},
    {"End", VT_KEY_END},
    {"Insert", VT_KEY_INSERT},
    {"IC", VT_KEY_INSERT},
    {"Delete", VT_KEY_DELETE},
    {"DC", VT_KEY_DELETE},
    {"PageUp", VT_KEY_PAGE_UP},
    {"PgUp", VT_KEY_PAGE_UP},
    {"PPage", VT_KEY_PAGE_UP},
    {"PageDown", VT_KEY_PAGE_DOWN},
    {"PgDn", VT_KEY_PAGE_DOWN},
    {"NPage", VT_KEY_PAGE_DOWN},
    {"Begin", VT_KEY_BEGIN},
    {"F1", VT_KEY_F1},
    {"F2", VT_KEY_F1 + 1},
    {"F3", VT_KEY_F1 + 2},
    {"F4", VT_KEY_F1 + 3},
    {"F5", VT_KEY_F1 + 4},
    {"F6", VT_KEY_F1 + 5},
    {"F7", VT_KEY_F1 + 6},
    {"F8", VT_KEY_F1 + 7},
    {"F9", VT_KEY_F1 + 8},
    {"F10", VT_KEY_F1 + 9},
    {"F11", VT_KEY_F1 + 10},
    {"F12", VT_KEY_F12},
};

static const struct {
    const char *prefix;
    uint8_t modifier;
} PREFIXES[] = {
    {"C-", VT_CTRL},    {"M-", VT_ALT},     {"S-", VT_SHIFT},     {"Super-", VT_SUPER},
    {"^", VT_CTRL},     {"Ctrl-", VT_CTRL}, {"Alt-", VT_ALT},     {"Shift-", VT_SHIFT},
    {"Ctrl+", VT_CTRL}, {"Alt+", VT_ALT},   {"Shift+", VT_SHIFT},
};

enum {
    NAME_COUNT = COUNT_OF(NAMES),
    PREFIX_COUNT = COUNT_OF(PREFIXES),
    CASE_BIT = 'a' - 'A',
};

static bool is_letter(uint32_t code)
{
    return (code | CASE_BIT) >= 'a' && (code | CASE_BIT) <= 'z';
}

struct vt_key vt_key_normalize(struct vt_key key)
{
    uint32_t code = key.code;
    uint8_t modifiers = key.modifiers & VT_MODIFIERS;
    if (code < ' ' && code != VT_KEY_TAB && code != VT_KEY_ENTER && code != VT_KEY_ESCAPE) {
        code = code == 0 ? ' ' : code + '@';
        code |= is_letter(code) ? CASE_BIT : 0;
        modifiers |= VT_CTRL;
    }
    if (is_letter(code) && (modifiers & VT_CTRL)) {
        modifiers |= code & CASE_BIT ? 0 : VT_SHIFT;
        code |= CASE_BIT;
    } else if (is_letter(code) && (modifiers & VT_SHIFT)) {
        modifiers &= (uint8_t)~VT_SHIFT;
        code &= ~(uint32_t)CASE_BIT;
    }
    return (struct vt_key){code, modifiers};
}

static const char *skip_prefix(const char *name, uint8_t *modifiers)
{
    for (size_t i = 0; i < PREFIX_COUNT; i++) {
        size_t size = strlen(PREFIXES[i].prefix);
        if (strncasecmp(name, PREFIXES[i].prefix, size) == 0 && name[size] != '\0') {
            *modifiers |= PREFIXES[i].modifier;
            return skip_prefix(name + size, modifiers);
        }
    }
    return name;
}

bool vt_key_parse(const char *name, struct vt_key *key)
{
    *key = (struct vt_key){0};
    if (strlen(name) > VT_CLUSTER_MAX)
        return false;
    name = skip_prefix(name, &key->modifiers);
    if (strcasecmp(name, "BTab") == 0) {
        key->modifiers |= VT_SHIFT;
        name = "Tab";
    }
    for (size_t i = 0; i < NAME_COUNT; i++) {
        if (strcasecmp(name, NAMES[i].name) == 0) {
            key->code = NAMES[i].code;
            return true;
        }
    }
    size_t size = vt_utf8_decode(name, strlen(name), &key->code);
    if (size == 0 || name[size] != '\0' || vt_code_width(key->code) < 0)
        return false;
    if (is_letter(key->code) && (key->modifiers & VT_CTRL)) {
        key->code |= CASE_BIT; /* people write ^C for the key without Shift */
    }
    *key = vt_key_normalize(*key);
    return true;
}

void vt_key_append_name(struct vt_key key, struct buf *name)
{
    key = vt_key_normalize(key);
    for (size_t i = 0; key.modifiers != 0; i++) {
        if (key.modifiers & PREFIXES[i].modifier) {
            key.modifiers &= (uint8_t)~PREFIXES[i].modifier;
            buf_append_text(name, PREFIXES[i].prefix);
        }
    }
    for (size_t i = 0; i < NAME_COUNT; i++) {
        if (NAMES[i].code == key.code) {
            buf_append_text(name, NAMES[i].name);
            return;
        }
    }
    char text[VT_UTF8_MAX];
    buf_append(name, text,
               vt_utf8_encode(vt_code_width(key.code) < 0 ? VT_REPLACEMENT : key.code, text));
}
