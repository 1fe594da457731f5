#include "mux/format/modifier.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/vt/unicode.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <string.h>

enum { GROUPS = 10, PADDING_MAX = 1000, RESULT_MAX = 64 * 1024 };

static const char *const TESTS[] = {"==", "!=", "<=", ">=", "<", ">", "||", "&&", "m"};

static size_t test_length(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) {
        if (text_starts_with(text, TESTS[i]))
            return strlen(TESTS[i]);
    }
    return 0;
}

size_t modifier_length(const char *text)
{
    if (!*text || (!test_length(text) && !strchr("bdlqpsET=", *text)))
        return 0;
    const char *at = text + LARGER(test_length(text), 1);
    const char delimiter = *at;
    for (int i = 0; *text == 's' && ispunct((uint8_t)delimiter) && i < 2 && *at; i++)
        at = strchrnul(at + 1, delimiter);
    if (isalpha((uint8_t)delimiter))
        return 0;
    at += strcspn(at, ";:");
    return *at ? (size_t)(at - text) : 0;
}

bool modifier_is_test(const char *modifier)
{
    return test_length(modifier) > 0;
}

bool modifier_is_true(const char *value)
{
    return *value && !text_equals(value, "0");
}

static bool matches(const char *flags, const char *pattern, const char *text)
{
    const bool folds = strchr(flags, 'i');
    if (!strchr(flags, 'r'))
        return fnmatch(pattern, text, folds ? FNM_CASEFOLD : 0) == 0;
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB | (folds ? REG_ICASE : 0)) != 0)
        return false;
    const bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

bool modifier_test(const char *modifier, const char *left, const char *right)
{
    const int order = strcmp(left, right);
    switch (*modifier) {
    case 'm':
        return matches(modifier, left, right);
    case '|':
        return modifier_is_true(left) || modifier_is_true(right);
    case '&':
        return modifier_is_true(left) && modifier_is_true(right);
    case '!':
        return order != 0;
    default:
        return order == 0 ? modifier[1] == '=' : *modifier == (order < 0 ? '<' : '>');
    }
}

static long width_of(const char *text)
{
    long total = 0;
    for (int width = 0; *text; total += width)
        text += vt_cluster_next(text, strlen(text), &width);
    return total;
}

/* N keeps the start and -N the end; /N/MARK shows where it was cut. */
static void cut(const char *how, const char *text, struct buf *out)
{
    char *mark = NULL;
    const long most = strtol(how + (*how && *how != '-' && ispunct((uint8_t)*how)), &mark, 10);
    const long whole = width_of(text);
    mark += *mark != '\0';
    const bool is_cut = most != 0 && (whole > most && whole + most > 0);
    buf_append_text(out, is_cut && most < 0 ? mark : "");
    for (long x = 0; *text;) {
        int width = 0;
        const size_t size = vt_cluster_next(text, strlen(text), &width);
        if (!is_cut || (most > 0 ? x + width <= most : x >= whole + most))
            buf_append(out, text, size);
        x += width;
        text += size;
    }
    buf_append_text(out, is_cut && most > 0 ? mark : "");
}

static void pad(const char *how, const char *text, struct buf *out)
{
    const long wanted = LARGER(SMALLER(strtol(how, NULL, 10), PADDING_MAX), -PADDING_MAX);
    const int spaces = (int)LARGER(labs(wanted) - width_of(text), 0);
    buf_printf(out, "%*s%s%*s", wanted < 0 ? spaces : 0, "", text, wanted > 0 ? spaces : 0, "");
}

static void append_replacement(const char *with, const char *text, const regmatch_t *groups,
                               struct buf *out)
{
    for (; *with; with++) {
        const regmatch_t *group =
            *with == '\\' && isdigit((uint8_t)with[1]) ? &groups[*++with - '0'] : NULL;
        if (!group)
            buf_append_byte(out, (uint8_t)*with);
        else if (group->rm_so >= 0)
            buf_append(out, text + group->rm_so, (size_t)(group->rm_eo - group->rm_so));
    }
}

static void substitute(const char *how, const char *text, struct buf *out)
{
    const char *middle = *how ? strchrnul(how + 1, *how) : how;
    const char *end = *middle ? strchrnul(middle + 1, *how) : middle;
    char *pattern = *middle ? mem_copy(how + 1, (size_t)(middle - how - 1)) : NULL;
    regex_t regex;
    if (pattern &&
        regcomp(&regex, pattern, REG_EXTENDED | (strchr(end, 'i') ? REG_ICASE : 0)) == 0) {
        char *with = mem_copy(middle + 1, (size_t)(end - middle - 1));
        regmatch_t groups[GROUPS];
        for (int flags = 0;
             out->length < RESULT_MAX && regexec(&regex, text, GROUPS, groups, flags) == 0 &&
             groups[0].rm_eo > 0;
             flags = REG_NOTBOL) {
            buf_append(out, text, (size_t)groups[0].rm_so);
            append_replacement(with, text, groups, out);
            text += groups[0].rm_eo;
        }
        free(with);
        regfree(&regex);
    }
    buf_append_text(out, text);
    free(pattern);
}

void modifier_apply(const char *modifier, struct buf *value)
{
    char *text = buf_take(value);
    char *parent = path_parent(text);
    if (*modifier == '=')
        cut(modifier + 1, text, value);
    else if (*modifier == 'p')
        pad(modifier + 1, text, value);
    else if (*modifier == 's')
        substitute(modifier + 1, text, value);
    else if (*modifier == 'b' && *path_name(text))
        buf_append_text(value, path_name(text));
    else
        buf_append_text(value, *modifier == 'd' ? parent : text);
    free(parent);
    free(text);
}
