#include "local/common/guid.h"

#include "core/base/random.h"

#include <ctype.h>

static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

struct guid guid_new(void)
{
    struct guid guid;
    random_hex(guid.text, sizeof guid.text);
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '-')
            guid.text[i] = '-';
    return guid;
}

bool guid_is_valid(const char *text)
{
    for (const char *at = shape; text && *at; at++, text++)
        if (*at == '-' ? *text != '-' : !isxdigit((unsigned char)*text))
            return false;
    return text && !*text;
}
