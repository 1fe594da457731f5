#include "cli/term/finder.h"

#include "client/terminals/scrollback.h"

#include <locale.h>
#include <regex.h>

/* A longer line is matched in pieces of about this size. */
enum { LINE_MAX_BYTES = 256 * 1024 };

struct finder {
    regex_t pattern;
    locale_t locale;
    struct scrollback *picture; /* while its history is being fetched */
    int cursor_row;             /* of that picture */
    int cursor_column;
    uint64_t numbering;
    uint64_t next; /* the history before this line has been searched */
};

static char *spell_out_digits(const char *pattern)
{
    struct buf plain = {0};
    bool in_brackets = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd') {
            buf_append_text(&plain, in_brackets ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\' && at[1] && !in_brackets) {
            buf_append(&plain, at++, 2);
        } else {
            in_brackets = *at == '[' || (in_brackets && *at != ']');
            buf_append(&plain, at, 1);
        }
    }
    return buf_take(&plain);
}

int finder_new(const char *pattern, struct finder **finder, struct error *error)
{
    struct finder *made = MEM_NEW(struct finder);
    made->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    char *plain = spell_out_digits(pattern);
    locale_t usual = uselocale(made->locale);
    int fault = regcomp(&made->pattern, plain, REG_EXTENDED | REG_NOSUB);
    uselocale(usual);
    free(plain);
    if (fault == 0) {
        *finder = made;
        return 0;
    }
    char reason[ERROR_TEXT_SIZE / 2];
    regerror(fault, &made->pattern, reason, sizeof(reason));
    finder_free(made);
    return error_set(error, EINVAL, "'%s' is not an extended regular expression: %s", pattern,
                     reason);
}

void finder_free(struct finder *finder)
{
    if (!finder)
        return;
    scrollback_close(finder->picture);
    regfree(&finder->pattern);
    if (finder->locale)
        freelocale(finder->locale);
    free(finder);
}

static bool matches(const struct finder *finder, struct buf *line)
{
    locale_t usual = uselocale(finder->locale);
    bool found = regexec(&finder->pattern, buf_text(line), 0, NULL, 0) == 0;
    uselocale(usual);
    return found;
}

/* A prompt is also tried with the spaces that lead up to the cursor. */
static bool matches_line(const struct finder *finder, struct buf *line, int spaces)
{
    bool found = matches(finder, line);
    if (!found && spaces > 0) {
        buf_printf(line, "%*s", spaces, "");
        found = matches(finder, line);
    }
    buf_truncate(line, 0);
    return found;
}

static bool search(struct finder *finder, struct scrollback_range range)
{
    struct buf line = {0};
    bool found = false;
    for (uint64_t number = finder->next; number < range.end && !found; number++) {
        const struct vt_row *row = scrollback_line(finder->picture, number);
        int length = row->wrapped ? row->length : vt_row_text_length(row);
        vt_row_append_text(row, 0, length, &line);
        if (row->wrapped && number + 1 < range.end && line.length < LINE_MAX_BYTES)
            continue;
        bool has_cursor = number == range.screen + (uint64_t)finder->cursor_row;
        found = matches_line(finder, &line, has_cursor ? finder->cursor_column - length : 0);
        if (number < range.screen)
            finder->next = number + 1;
    }
    buf_free(&line);
    return found;
}

static void take_picture(struct finder *finder, struct terminal *terminal)
{
    const struct vt_screen *screen = terminal_screen(terminal);
    scrollback_close(finder->picture);
    finder->picture = scrollback_open(terminal);
    finder->cursor_row = screen->cursor_row;
    finder->cursor_column = screen->cursor_column;
    if (screen->numbering != finder->numbering)
        finder->next = 0;
    finder->numbering = screen->numbering;
}

static enum finder_result look_at_picture(struct finder *finder)
{
    struct scrollback_range range = scrollback_range(finder->picture);
    finder->next = SMALLER(LARGER(finder->next, range.first), range.screen);
    if (!scrollback_line(finder->picture, finder->next))
        return FINDER_FETCHING;
    bool found = search(finder, range);
    scrollback_close(finder->picture);
    finder->picture = NULL;
    return found ? FINDER_FOUND : FINDER_ABSENT;
}

enum finder_result finder_look(struct finder *finder, struct terminal *terminal)
{
    if (finder->picture && !scrollback_is_stale(finder->picture)) {
        enum finder_result result = look_at_picture(finder);
        if (result != FINDER_ABSENT)
            return result;
    }
    take_picture(finder, terminal);
    return look_at_picture(finder);
}
