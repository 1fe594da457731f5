#include "core/term/status.h"

#include "core/base/text.h"

#include <string.h>

const char *term_activity_name(enum term_activity activity)
{
    static const char *const names[] = {
        [TERM_IDLE] = "idle",
        [TERM_WORKING] = "working",
        [TERM_WAITING] = "waiting",
        [TERM_EXITED] = "exited",
    };
    return names[activity];
}

bool term_name_is_valid(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= TERM_NAME_MAX && text_is_printable(name, length) &&
           !strpbrk(name, ":/ ");
}
