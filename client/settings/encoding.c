#include "client/settings/encoding.h"

#include "core/base/text.h"

#include <iconv.h>
#include <string.h>

static bool from_utf16(const char *bytes, size_t length, struct buf *out)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    char *from = (char *)bytes;
    size_t room = length * 2;
    char *start = (char *)buf_reserve(out, room);
    char *to = start;
    const bool converted = iconv(converter, &from, &length, &to, &room) != (size_t)-1;
    buf_commit(out, (size_t)(to - start));
    iconv_close(converter);
    return converted;
}

static char *with_plain_blanks(const char *text)
{
    static const char *const replacements[][2] = {
        {"\r\n", "\n"},
        {"\r", "\n"},
        {"\xc2\xa0", " "},
        {"\xef\xbb\xbf", ""},
    };
    struct buf out = {0};
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(replacements) && !text_starts_with(text, replacements[i][0]))
            i++;
        if (i < COUNT_OF(replacements)) {
            buf_append_text(&out, replacements[i][1]);
            text += strlen(replacements[i][0]);
        } else {
            buf_append_byte(&out, (uint8_t)*text++);
        }
    }
    return buf_take(&out);
}

int encoding_normalize(const char *bytes, size_t length, char **text, struct error *error)
{
    struct buf utf8 = {0};
    bool is_text = true;
    if (length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        is_text = from_utf16(bytes, length, &utf8);
    else
        buf_append(&utf8, bytes, length);
    is_text = is_text && strlen(buf_text(&utf8)) == utf8.length;
    if (is_text)
        *text = with_plain_blanks(buf_text(&utf8));
    buf_free(&utf8);
    return is_text ? 0 : error_set(error, EINVAL, "this is not a text file: save it as UTF-8");
}
