#include "mux/tty/abilities.h"

#include "core/base/env.h"
#include "core/base/text.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <strings.h>

static const char *const NAMES[CAP_COUNT] = {
    [CAP_MOVE] = "cup",          [CAP_ERASE_LINE] = "el",     [CAP_ERASE_CELLS] = "ech",
    [CAP_CLEAR] = "clear",       [CAP_REGION] = "csr",        [CAP_SCROLL_UP] = "ind",
    [CAP_SCROLL_DOWN] = "ri",    [CAP_WRAP_ON] = "smam",      [CAP_WRAP_OFF] = "rmam",
    [CAP_CURSOR_HIDE] = "civis", [CAP_CURSOR_SHOW] = "cnorm", [CAP_LEAVE_SCREEN] = "rmcup",
    [CAP_BELL] = "bel",          [CAP_PLAIN] = "sgr0",        [CAP_BOLD] = "bold",
    [CAP_DIM] = "dim",           [CAP_ITALIC] = "sitm",       [CAP_REVERSE] = "rev",
    [CAP_BLINK] = "blink",       [CAP_STRIKE] = "smxx",       [CAP_UNDERLINE] = "smul",
    [CAP_FOREGROUND] = "setaf",  [CAP_BACKGROUND] = "setab",
};

static const char *const XTERM_FAMILY[] = {"xterm", "tmux", "screen", "rxvt", "foot", NULL};
/* As they answer XTVERSION. All have true colour and styled underlines. */
static const char *const NOTIFYING[] = {"kitty", "WezTerm", "iTerm2", "ghostty", "foot", NULL};
static const char *const MODERN[] = {"tmux", "VTE", "contour", "mintty", "xterm.js", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (strncasecmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

static const char *locale_wish(void)
{
    return env_get("LC_ALL", env_get("LC_CTYPE", env_get("LANG", NULL)));
}

/* A UTF-8 locale that is not installed, or none at all, still means a UTF-8 terminal. */
bool abilities_choose_locale(void)
{
    const char *wish = locale_wish();
    bool found = setlocale(LC_CTYPE, "") != NULL;
    if (!wish || (!found && (strcasestr(wish, "UTF-8") || strcasestr(wish, "UTF8"))))
        setlocale(LC_CTYPE, "C.UTF-8");
    return text_equals(nl_langinfo(CODESET), "UTF-8");
}

static const char *look_up(const char *name)
{
    const char *value = tigetstr(name);
    return (intptr_t)value == -1 ? NULL : value;
}

/* Delays such as $<5> were for hardware without flow control. */
static char *without_delays(const char *value)
{
    if (!value)
        return NULL;
    struct buf out = {0};
    while (*value) {
        const char *end = text_starts_with(value, "$<") ? strchr(value, '>') : NULL;
        if (!end)
            buf_append_byte(&out, (uint8_t)*value);
        value = (end ? end : value) + 1;
    }
    return buf_take(&out);
}

void abilities_load(struct abilities *abilities, const char *term, bool utf8)
{
    const char *claim = getenv("COLORTERM");
    *abilities = (struct abilities){
        .colors = LARGER(tigetnum("colors"), 0),
        .utf8 = utf8,
        .corner_scrolls = tigetflag("am") > 0 && tigetflag("xenl") <= 0 && !look_up("rmam"),
        .extensions = tigetflag("XT") > 0 || look_up("Ms") || look_up("BE") ||
                      starts_with_any(term, XTERM_FAMILY),
        .styled_underlines = look_up("Smulx") || tigetflag("Su") > 0,
        .synchronized = look_up("Sync") != NULL,
    };
    bool claimed = text_equals(claim, "truecolor") || text_equals(claim, "24bit");
    abilities->true_color = abilities->colors > 256 || tigetflag("Tc") > 0 ||
                            (claimed && abilities->extensions && abilities->colors > 0);
    for (size_t i = 0; i < CAP_COUNT; i++)
        abilities->strings[i] = without_delays(look_up(NAMES[i]));
}

void abilities_free(struct abilities *abilities)
{
    for (size_t i = 0; i < CAP_COUNT; i++)
        free(abilities->strings[i]);
}

void abilities_learn_name(struct abilities *abilities, const char *name)
{
    abilities->notifications = starts_with_any(name, NOTIFYING);
    if (abilities->notifications || starts_with_any(name, MODERN))
        abilities->true_color = abilities->styled_underlines = true;
}

void abilities_put(const struct abilities *abilities, enum capability which, struct buf *out)
{
    if (abilities->strings[which])
        buf_append_text(out, abilities->strings[which]);
}

void abilities_put_with(const struct abilities *abilities, enum capability which, int first,
                        int second, struct buf *out)
{
    const char *format = abilities->strings[which];
    const char *filled = format ? tiparm(format, first, second) : NULL;
    if (filled)
        buf_append_text(out, filled);
}

void abilities_move(const struct abilities *abilities, int x, int y, struct buf *out)
{
    abilities_put_with(abilities, CAP_MOVE, y, x, out);
}
