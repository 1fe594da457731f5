/*
 * Not inih: that cuts a quoted shell line at " ;", keeps quotes, splits keys at ":", never reports
 * an empty section, and takes its line limit from a global.
 */
#include "client/settings/ini.h"

#include "client/settings/encoding.h"
#include "core/base/text.h"

#include <string.h>

static bool is_comment(const char *text)
{
    return *text == ';' || *text == '#';
}

static bool is_end(const char *text)
{
    text += strspn(text, " \t");
    return !*text || is_comment(text);
}

/* Word processors turn straight quotes into the curled ones. */
static char *between_quotes(char *value)
{
    static const char *const pairs[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!text_starts_with(value, pairs[i][0]))
            continue;
        char *inside = value + strlen(pairs[i][0]);
        char *end = strstr(inside, pairs[i][1]);
        while (end && end > inside && end[-1] == '\\')
            end = strstr(end + 1, pairs[i][1]);
        if (!end || !is_end(end + strlen(pairs[i][1])))
            return NULL;
        *end = '\0';
        return inside;
    }
    return NULL;
}

/* A comment starts after a blank, outside the quotes of a shell line. */
static void cut_comment(char *value)
{
    for (char *at = value; *at; at++) {
        char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        if (closing) {
            at = closing;
        } else if ((*at == ' ' || *at == '\t') && is_comment(at + 1)) {
            *at = '\0';
            return;
        }
    }
}

static const char *plain_value(char *value)
{
    const char *quoted = between_quotes(value + strspn(value, " \t"));
    if (quoted)
        return quoted;
    cut_comment(value);
    return text_trim(value);
}

static int read_line(char *text, uint32_t line, const struct ini_visitor *visitor,
                     struct error *error)
{
    if (is_end(text))
        return 0;
    if (*text == '[') {
        char *end = strchr(text, ']');
        if (!end || !is_end(end + 1))
            return error_set(error, EINVAL, "a section is written as [provider NAME] or [mux]");
        *end = '\0';
        return visitor->section(visitor->context, text_trim(text + 1), line, error);
    }
    char *equals = strchr(text + 1, '=');
    if (!equals)
        return error_set(error, EINVAL, "a setting is written as key = value");
    *equals = '\0';
    return visitor->entry(visitor->context, text_trim(text), plain_value(equals + 1), line, error);
}

int ini_read(const char *text, size_t length, const struct ini_visitor *visitor, uint32_t *line,
             struct error *error)
{
    char *plain = NULL;
    *line = 1;
    int result = encoding_normalize(text, length, &plain, error);
    for (char *rest = plain; result == 0 && rest; *line += result == 0)
        result = read_line(text_trim(strsep(&rest, "\n")), *line, visitor, error);
    free(plain);
    return result;
}
