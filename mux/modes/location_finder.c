#include "mux/modes/location_finder.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/vt/unicode.h"

#include <ctype.h>
#include <string.h>

#define PYTHON_LINE "\", line "

enum { DIGITS_MAX = 9, SYMBOLS_FIRST = 0x2000, SYMBOLS_LAST = 0x2bff };

/* The size of the character at `text` if it can be a part of a path; else 0. */
static size_t path_character(const char *text)
{
    uint32_t code = 0;
    const size_t size = vt_utf8_decode(text, strnlen(text, VT_UTF8_MAX), &code);
    if (size == 1)
        return code != 0 && (isalnum((int)code) || strchr("/._-+@~%=", (int)code));
    return code >= SYMBOLS_FIRST && code <= SYMBOLS_LAST ? 0 : size;
}

/* Not a time, nor a host with its port. */
static bool is_path(const char *path, size_t length)
{
    bool has_letter = false;
    for (size_t i = 0; i < length; i++)
        has_letter |= isalpha((uint8_t)path[i]) || (uint8_t)path[i] > INT8_MAX;
    return has_letter && length <= PATH_LENGTH_LIMIT && !text_starts_with(path, "//") &&
           !text_starts_with(path, "localhost:") && !isdigit((uint8_t)path[length - 1]);
}

static void add(const char *path, size_t length, const char *line, struct strings *found)
{
    const size_t digits = strspn(line, "0123456789");
    if (digits > 0 && digits <= DIGITS_MAX && is_path(path, length))
        strings_adopt(found, mem_format("%.*s:%.*s", (int)length, path, (int)digits, line));
}

void location_finder_list(const char *text, struct strings *locations)
{
    struct strings found = {0};
    for (const char *at = text; *at;) {
        size_t length = 0;
        for (size_t size = 0; (size = path_character(at + length)) > 0;)
            length += size;
        const size_t quoted = *at == '"' ? strcspn(at + 1, "\"\n") : 0;
        if (length > 0 && at[length] == ':')
            add(at, length, at + length + 1, &found);
        else if (quoted > 0 && text_starts_with(at + 1 + quoted, PYTHON_LINE))
            add(at + 1, quoted, at + 1 + quoted + strlen(PYTHON_LINE), &found);
        at += LARGER(length, (size_t)1);
    }
    for (size_t i = found.count; i-- > 0 && locations->count < LOCATION_FINDER_MOST;) {
        if (!strings_contain(locations, found.items[i]))
            strings_add(locations, found.items[i]);
    }
    strings_free(&found);
}

char *location_finder_resolve(const char *root, const char *directory, const char *path)
{
    char *whole = *path == '/' ? mem_string(path) : path_join(directory, path);
    struct buf plain = {0};
    char *rest = NULL;
    for (char *name = strtok_r(whole, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        const char *last = strrchr(buf_text(&plain), '/');
        if (text_equals(name, ".."))
            buf_truncate(&plain, last ? (size_t)(last - buf_text(&plain)) : 0);
        else if (!text_equals(name, "."))
            buf_printf(&plain, "/%s", name);
    }
    const char *below = path_below(root, buf_text(&plain));
    char *resolved =
        below && *below && path_check(below, strlen(below), NULL) == 0 ? mem_string(below) : NULL;
    buf_free(&plain);
    free(whole);
    return resolved;
}
