#include "client/copy/exclusion.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Compares component by component; "**" stands for any number of them. */
static bool matches(char *const *pattern, char *const *path)
{
    if (!*pattern || !*path)
        return !*pattern && !*path;
    if (text_equals(*pattern, "**"))
        return !pattern[1] || matches(pattern + 1, path) || matches(pattern, path + 1);
    return fnmatch(*pattern, *path, 0) == 0 && matches(pattern + 1, path + 1);
}

static void split(struct strings *parts, const char *text)
{
    for (size_t length = 0; *text; text += length + (text[length] == '/'))
        if ((length = strcspn(text, "/")) > 0 && !(length == 1 && *text == '.'))
            strings_adopt(parts, mem_copy(text, length));
}

static bool covers(const char *pattern, const char *path, bool is_directory)
{
    if (text_ends_with(pattern, "/") && !is_directory)
        return false;
    const char *slash = strchr(pattern, '/');
    struct strings wanted = {0};
    struct strings found = {0};
    split(&wanted, pattern);
    split(&found, slash && slash[1] ? path : path_name(path));
    const bool does = wanted.count > 0 && found.count > 0 && matches(wanted.items, found.items);
    strings_free(&found);
    strings_free(&wanted);
    return does;
}

bool exclusion_covers(const struct strings *patterns, const char *path, bool is_directory)
{
    for (size_t i = 0; patterns && i < patterns->count; i++)
        if (covers(patterns->items[i], path, is_directory))
            return true;
    return false;
}
