#include "guest/history/ignore.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fnmatch.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { PATTERN_SIZE = 1024 };

static const char *next_part(const char *path)
{
    path = strchrnul(path, '/');
    return path + (*path == '/');
}

static bool part_matches(const char *pattern, const char *path)
{
    char glob[PATTERN_SIZE], name[PATH_NAME_LIMIT + 1];
    const size_t glob_length = strcspn(pattern, "/");
    const size_t name_length = SMALLER(strcspn(path, "/"), sizeof name - 1);
    *(char *)mempcpy(glob, pattern, glob_length) = '\0';
    *(char *)mempcpy(name, path, name_length) = '\0';
    return fnmatch(glob, name, 0) == 0;
}

/* Part by part. Only the latest "**" is ever gone back to, so no pattern takes long. */
static bool path_matches(const char *pattern, const char *path)
{
    const char *after_stars = NULL, *retry = NULL;
    while (*path) {
        if (text_equals(pattern, "**"))
            return true;
        if (text_starts_with(pattern, "**/")) {
            pattern = after_stars = next_part(pattern);
            retry = path;
        } else if (*pattern && part_matches(pattern, path)) {
            pattern = next_part(pattern);
            path = next_part(path);
        } else if (after_stars) {
            pattern = after_stars;
            path = retry = next_part(retry);
        } else {
            return false;
        }
    }
    return !*pattern;
}

static enum ignore_verdict judge_line(const char *line, size_t length, const char *directory)
{
    length -= length > 0 && line[length - 1] == '\r';
    while (length > 0 && line[length - 1] == ' ' && !(length > 1 && line[length - 2] == '\\'))
        length--;
    length -= length > 0 && line[length - 1] == '/';
    if (length == 0 || length >= PATTERN_SIZE || *line == '#')
        return IGNORE_UNDECIDED;
    char copy[PATTERN_SIZE];
    *(char *)mempcpy(copy, line, length) = '\0';
    const bool is_negated = *copy == '!';
    const char *pattern = copy + is_negated;
    const bool matches = strchr(pattern, '/') ? path_matches(pattern + (*pattern == '/'), directory)
                                              : fnmatch(pattern, path_name(directory), 0) == 0;
    if (!matches)
        return IGNORE_UNDECIDED;
    return is_negated ? IGNORE_NO : IGNORE_YES;
}

enum ignore_verdict ignore_judge(const char *rules, const char *directory)
{
    enum ignore_verdict verdict = IGNORE_UNDECIDED;
    rules += text_starts_with(rules, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (*rules) {
        const size_t length = strcspn(rules, "\n");
        const enum ignore_verdict own = judge_line(rules, length, directory);
        verdict = own == IGNORE_UNDECIDED ? verdict : own;
        rules += length + (rules[length] == '\n');
    }
    return verdict;
}
