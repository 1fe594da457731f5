#include "core/vt/unicode.h"

#include <utf8proc.h>

#include "core/base/buf.h"
#include "core/vt/limits.h"

enum {
    FIRST_COMBINING = 0x300,
    ZERO_WIDTH_JOINER = 0x200d,
    EMOJI_PRESENTATION = 0xfe0f,
    LAST_CODE = 0x10ffff,
};

static bool is_between(uint32_t code, uint32_t first, uint32_t last)
{
    return code - first <= last - first;
}

static bool is_regional_indicator(uint32_t code)
{
    return is_between(code, 0x1f1e6, 0x1f1ff);
}

static bool is_skin_tone(uint32_t code)
{
    return is_between(code, 0x1f3fb, 0x1f3ff);
}

static bool is_pictograph(uint32_t code)
{
    return utf8proc_get_property((utf8proc_int32_t)code)->boundclass ==
           UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC;
}

static bool is_keycap_base(uint32_t code)
{
    return is_between(code, '0', '9') || code == '#' || code == '*';
}

/* These would reorder or break the line on the user's terminal, beyond the pane. */
static bool is_layout_control(uint32_t code)
{
    return is_between(code, 0x2028, 0x202e) || is_between(code, 0x2066, 0x2069);
}

int vt_code_width(uint32_t code)
{
    if (code < FIRST_COMBINING)
        return code < ' ' || is_between(code, 0x7f, 0x9f) ? -1 : 1;
    if (vt_code_is_common_wide(code))
        return 2;
    if (code > LAST_CODE || is_between(code, 0xd800, 0xdfff) || is_layout_control(code))
        return -1;
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)code);
    /* Programs measure with the C library, which differs from utf8proc in these two groups. */
    if (property->boundclass == UTF8PROC_BOUNDCLASS_V ||
        property->boundclass == UTF8PROC_BOUNDCLASS_T) {
        return 0;
    }
    if (property->category == UTF8PROC_CATEGORY_MC && property->charwidth == 0)
        return 1;
    return (int)property->charwidth;
}

bool vt_code_may_join(uint32_t code)
{
    if (code < FIRST_COMBINING || vt_code_is_common_wide(code))
        return false;
    return vt_code_width(code) == 0 || is_regional_indicator(code) || is_skin_tone(code) ||
           is_pictograph(code);
}

static uint32_t last_code(const char *text, size_t size)
{
    size_t start = size - 1;
    while (start > 0 && ((uint8_t)text[start] & 0xc0) == 0x80)
        start--;
    uint32_t code = 0;
    vt_utf8_decode(text + start, size - start, &code);
    return code;
}

int vt_cluster_join(const char *cluster, size_t size, int width, uint32_t code)
{
    uint32_t base = 0;
    size_t base_size = vt_utf8_decode(cluster, size, &base);
    if (base_size == 0 || size + VT_UTF8_MAX > VT_CLUSTER_MAX)
        return 0;
    if (code == EMOJI_PRESENTATION)
        return is_pictograph(base) || is_keycap_base(base) ? 2 : width;
    if (is_regional_indicator(code))
        return is_regional_indicator(base) && size == base_size ? 2 : 0;
    if (is_skin_tone(code)) {
        uint32_t last = last_code(cluster, size);
        return is_pictograph(last) ? 2 : 0;
    }
    if (vt_code_width(code) == 0)
        return width;
    bool linked = last_code(cluster, size) == ZERO_WIDTH_JOINER;
    return linked && is_pictograph(base) && is_pictograph(code) ? 2 : 0;
}

size_t vt_cluster_next(const char *text, size_t size, int *width)
{
    uint32_t code = 0;
    size_t used = vt_utf8_decode(text, size, &code);
    *width = used > 0 ? vt_code_width(code) : 0;
    if (*width <= 0) {
        *width = 0;
        return used > 0 || size == 0 ? used : 1;
    }
    for (;;) {
        size_t more = vt_utf8_decode(text + used, size - used, &code);
        int joined = 0;
        if (more > 0 && vt_code_may_join(code))
            joined = vt_cluster_join(text, used, *width, code);
        if (joined == 0)
            return used;
        *width = joined;
        used += more;
    }
}

size_t vt_utf8_encode(uint32_t code, char text[VT_UTF8_MAX])
{
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)text);
}

size_t vt_utf8_decode(const char *text, size_t size, uint32_t *code)
{
    if (size == 0)
        return 0;
    utf8proc_int32_t decoded = 0;
    utf8proc_ssize_t used =
        utf8proc_iterate((const utf8proc_uint8_t *)text,
                         (utf8proc_ssize_t)(size < VT_UTF8_MAX ? size : VT_UTF8_MAX), &decoded);
    if (used <= 0)
        return 0;
    *code = (uint32_t)decoded;
    return (size_t)used;
}

void vt_append_shown(struct buf *out, const char *text, size_t size, size_t most)
{
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t used = vt_utf8_decode(text + at, size - at, &code);
        if (out->length + LARGER(used, 1) > most)
            return;
        if (code == '\n' || code == '\t')
            buf_append_byte(out, ' ');
        else if (vt_code_width(code) >= 0)
            buf_append(out, text + at, used);
        at += LARGER(used, 1);
    }
}
