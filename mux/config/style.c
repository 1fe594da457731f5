#include "mux/config/style.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <strings.h>

static const char *const COLORS[] = {"black", "red",     "green", "yellow",
                                     "blue",  "magenta", "cyan",  "white"};

static const struct {
    const char *name;
    uint8_t attribute;
    enum vt_underline underline;
} ATTRIBUTES[] = {
    {"bold", VT_BOLD, 0},
    {"bright", VT_BOLD, 0},
    {"dim", VT_DIM, 0},
    {"italics", VT_ITALIC, 0},
    {"reverse", VT_REVERSE, 0},
    {"blink", VT_BLINK, 0},
    {"hidden", VT_HIDDEN, 0},
    {"strikethrough", VT_STRIKE, 0},
    {"overline", VT_OVERLINE, 0},
    {"underscore", 0, VT_UNDERLINE_SINGLE},
    {"double-underscore", 0, VT_UNDERLINE_DOUBLE},
    {"curly-underscore", 0, VT_UNDERLINE_CURLY},
    {"dotted-underscore", 0, VT_UNDERLINE_DOTTED},
    {"dashed-underscore", 0, VT_UNDERLINE_DASHED},
};

static bool skip(const char **text, const char *prefix)
{
    const bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool parse_color(const char *text, uint32_t base, uint32_t *color)
{
    int64_t index = 0;
    if (*text == '#' && strlen(text) == 7 && strspn(text + 1, "0123456789abcdefABCDEF") == 6) {
        *color = VT_COLOR_RGB | (uint32_t)strtoul(text + 1, NULL, 16);
        return true;
    }
    if (strcasecmp(text, "default") == 0 || strcasecmp(text, "terminal") == 0) {
        *color = strcasecmp(text, "default") == 0 ? base : VT_COLOR_DEFAULT;
        return true;
    }
    const uint32_t first = skip(&text, "bright") ? COUNT_OF(COLORS) : 0;
    for (uint32_t i = 0; i < COUNT_OF(COLORS); i++) {
        if (strcasecmp(text, COLORS[i]) == 0) {
            *color = VT_COLOR_PALETTE | (first + i);
            return true;
        }
    }
    if (!skip(&text, "colour"))
        skip(&text, "color");
    if (units_parse_count(text, 0, UINT8_MAX, &index, NULL) < 0)
        return false;
    *color = VT_COLOR_PALETTE | (uint32_t)index;
    return true;
}

static bool apply_attribute(const char *text, struct vt_style *style)
{
    const bool removes = skip(&text, "no");
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        if (strcasecmp(text, ATTRIBUTES[i].name) != 0)
            continue;
        style->attributes &= (uint8_t)~ATTRIBUTES[i].attribute;
        style->attributes |= removes ? 0 : ATTRIBUTES[i].attribute;
        if (ATTRIBUTES[i].underline)
            style->underline = removes ? VT_UNDERLINE_NONE : (uint8_t)ATTRIBUTES[i].underline;
        return true;
    }
    return false;
}

static bool apply_part(const char *text, struct vt_style base, struct vt_style *style)
{
    if (skip(&text, "fg="))
        return parse_color(text, base.foreground, &style->foreground);
    if (skip(&text, "bg="))
        return parse_color(text, base.background, &style->background);
    if (skip(&text, "us="))
        return parse_color(text, base.underline_color, &style->underline_color);
    if (strcasecmp(text, "default") == 0)
        *style = base;
    else if (strcasecmp(text, "none") == 0)
        style->attributes = style->underline = 0;
    else /* these place text, which easel does itself */
        return skip(&text, "align=") || skip(&text, "fill=") || apply_attribute(text, style);
    return true;
}

int style_apply(const char *text, struct vt_style base, struct vt_style *style, struct error *error)
{
    int result = 0;
    while (*(text += strspn(text, ", "))) {
        char *part = mem_copy(text, strcspn(text, ", "));
        if (!apply_part(part, base, style))
            result = error_set(error, EINVAL,
                               "'%s' is no style: write it as fg=red, "
                               "bg=colour235, fg=#ffaa00 or bold",
                               part);
        text += strlen(part);
        free(part);
    }
    return result;
}
