#include "core/base/text.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

bool text_equals(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equals_any_case(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* The length of the character that starts `text`; 0 if it is not UTF-8. */
static size_t decode(const char *text, size_t length, int32_t *point)
{
    const utf8proc_ssize_t used =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)length, point);
    return used > 0 ? (size_t)used : 0;
}

static size_t printable_length(const char *text, size_t length)
{
    int32_t point = 0;
    const size_t used = decode(text, length, &point);
    const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool breaks_or_reorders =
        (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return control || breaks_or_reorders ? 0 : used;
}

bool text_is_utf8(const char *text, size_t length)
{
    int32_t point = 0;
    for (size_t at = 0, used = 0; at < length; at += used) {
        used = decode(text + at, length - at, &point);
        if (used == 0)
            return false;
    }
    return true;
}

bool text_is_printable(const char *text, size_t length)
{
    for (size_t at = 0, used = 0; at < length; at += used) {
        used = printable_length(text + at, length - at);
        if (used == 0)
            return false;
    }
    return true;
}

static bool is_alphanumeric(char byte)
{
    return (uint8_t)byte < 0x80 && isalnum(byte);
}

bool text_is_word(const char *text, const char *extra, size_t most)
{
    size_t length = 0;
    while (text[length] && (is_alphanumeric(text[length]) || strchr(extra, text[length])))
        length++;
    return !text[length] && length <= most && (is_alphanumeric(*text) || *text == '_');
}

bool text_is_token(const char *text, size_t most)
{
    size_t length = 0;
    while (text && text[length] > ' ' && text[length] < 0x7f)
        length++;
    return length > 0 && length <= most && !text[length];
}

bool text_leaks(const char *text, const char *secret)
{
    const size_t telling = 8;
    const size_t length = SMALLER(strcspn(secret, "\"\\\n"), telling);
    return length > 0 ? memmem(text, strlen(text), secret, length) != NULL : *secret != '\0';
}

char *text_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

void text_shorten(char *to, size_t size, const char *text)
{
    static const char ellipsis[] = "...";
    assert(size >= sizeof(ellipsis));
    size_t length = strlen(text);
    if (length < size) {
        memmove(to, text, length + 1);
        return;
    }
    length = size - sizeof(ellipsis);
    while (length > 0 && ((uint8_t)text[length] & 0xc0) == 0x80)
        length--;
    snprintf(to, size, "%.*s%s", (int)length, text, ellipsis);
}

void text_append_printable(struct buf *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        const size_t used = printable_length(text + at, length - at);
        if (used > 0)
            buf_append(out, text + at, used);
        else
            buf_printf(out, "\\x%02x", (uint8_t)text[at]);
        at += LARGER(used, 1);
    }
}

void text_append_shell_word(struct buf *out, const char *text)
{
    buf_append_byte(out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buf_append_text(out, "'\\''");
        else
            buf_append_byte(out, (uint8_t)*text);
    }
    buf_append_byte(out, '\'');
}

void text_append_url_part(struct buf *out, const char *text)
{
    for (; *text; text++) {
        const uint8_t byte = (uint8_t)*text;
        if (is_alphanumeric(*text) || strchr("-._~", byte))
            buf_append_byte(out, byte);
        else
            buf_printf(out, "%%%02X", byte);
    }
}

char *text_authority(const char *host, uint16_t port)
{
    return mem_format(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}
