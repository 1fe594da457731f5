#include "fs/model/contain.h"

#include "core/base/buf.h"
#include "core/base/path.h"

#include <string.h>

static bool stays_inside(const char *target, size_t climbs_left)
{
    for (const char *part = target; *part; part += strspn(part, "/")) {
        const size_t length = strcspn(part, "/");
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            if (climbs_left-- == 0)
                return false;
        } else {
            climbs_left = 0;
        }
        part += length;
    }
    return true;
}

char *contain_target(const char *root, const char *target, size_t depth)
{
    if (target[0] != '/')
        return stays_inside(target, depth) ? mem_string(target) : NULL;

    const char *below = path_below(root, target);
    if (!below)
        return NULL;
    below += strspn(below, "/");
    if (!stays_inside(below, 0) || depth * 3 + strlen(below) > PATH_LENGTH_LIMIT)
        return NULL;
    struct buf shown = {0};
    for (size_t i = 0; i < depth; i++)
        buf_append_text(&shown, i + 1 < depth || *below ? "../" : "..");
    buf_append_text(&shown, *below || depth ? below : ".");
    return buf_take(&shown);
}
