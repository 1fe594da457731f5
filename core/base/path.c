#include "core/base/path.h"

#include "core/base/text.h"

#include <string.h>

int path_check_name(const char *name, size_t length, struct error *error)
{
    if (length == 0)
        return error_set(error, EINVAL, "a path may have no empty component");
    if (length > PATH_NAME_LIMIT)
        return error_set(error, ENAMETOOLONG, "a name may have at most %d bytes", PATH_NAME_LIMIT);
    if (memchr(name, '\0', length) || memchr(name, '/', length))
        return error_set(error, EINVAL, "a name may hold no slash or NUL");
    if (length <= 2 && memcmp(name, "..", length) == 0)
        return error_set(error, EINVAL, "a path may have no '.' or '..' component");
    return 0;
}

int path_check(const char *path, size_t length, struct error *error)
{
    if (length > PATH_LENGTH_LIMIT)
        return error_set(error, ENAMETOOLONG, "a path may have at most %d bytes",
                         PATH_LENGTH_LIMIT);
    if (length == 0)
        return 0;
    for (const char *end = path + length;;) {
        const char *slash = memchr(path, '/', (size_t)(end - path));
        const int result = path_check_name(path, (size_t)((slash ? slash : end) - path), error);
        if (result < 0 || !slash)
            return result;
        path = slash + 1;
    }
}

int path_from_user(const char *root, const char *typed, char **path, struct error *error)
{
    const char *inside = typed[0] == '/' ? path_below(root, typed) : typed;
    if (!inside)
        return error_set(error, EINVAL,
                         "'%s' is outside the sandbox's root: give a path under %s, or one "
                         "relative to it",
                         typed, root);
    /* Fingers and shell completion add "./" and a final slash; neither changes the meaning. */
    while (text_starts_with(inside, "./"))
        inside += 2;
    size_t length = text_equals(inside, ".") ? 0 : strlen(inside);
    if (length > 1 && inside[length - 1] == '/')
        length--;
    const int result = path_check(inside, length, error);
    if (result < 0)
        return error_prefix(error, result, "'%s' is not a plain path under %s", typed, root);
    *path = mem_copy(inside, length);
    return 0;
}

char *path_join(const char *directory, const char *name)
{
    const bool needs_slash = *directory && *name && !text_ends_with(directory, "/");
    return mem_format("%s%s%s", directory, needs_slash ? "/" : "", name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash == path)
        return mem_copy("/", 1);
    return mem_copy(path, slash ? (size_t)(slash - path) : 0);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *directory, const char *path)
{
    if (!text_starts_with(path, directory))
        return NULL;
    const char *rest = path + strlen(directory);
    if (!*directory || !*rest || text_ends_with(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

bool path_is_under_git(const char *path)
{
    return text_starts_with(path, ".git/") || strstr(path, "/.git/");
}
