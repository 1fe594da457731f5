#include "fs/kernel/git_path.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>

/* git and libgit2 ignore these at a path's end, so ".." followed by them is still "..". */
static size_t trimmed_length(const struct buf *line)
{
    size_t length = line->length;
    while (length > 0 && strchr(" \t\r\n\v\f/", line->data[length - 1]))
        length--;
    return length;
}

char *git_path_below(const struct buf *line, const char *prefix, const char *from)
{
    const size_t length = trimmed_length(line);
    if (length == 0 || memchr(line->data, '\0', line->length) || memchr(line->data, '\n', length))
        return NULL;
    char *text = mem_copy(line->data, length);
    const char *path = text_starts_with(text, prefix) ? text + strlen(prefix) : "";
    const char *rest = path[0] == '/' ? path_below(from, path) : NULL;
    char *below = rest && path_check(rest, strlen(rest), NULL) == 0 ? mem_string(rest) : NULL;
    free(text);
    return below;
}

bool git_path_move(struct buf *line, const char *prefix, const char *from, const char *to)
{
    char *below = text_equals(from, to) ? NULL : git_path_below(line, prefix, from);
    if (!below)
        return false;
    const size_t end = trimmed_length(line);
    char *path = path_join(to, below);
    struct buf moved = {0};
    buf_printf(&moved, "%s%s", prefix, path);
    buf_append(&moved, line->data + end, line->length - end);
    buf_free(line);
    *line = moved;
    free(path);
    free(below);
    return true;
}
