#include "client/base/variables.h"

#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

enum { NAME_LIMIT = 1024 };

int variables_check(const char *assignment, struct error *error)
{
    const size_t length = strcspn(assignment, "=");
    char *name = mem_copy(assignment, length);
    int result = 0;
    if (!text_is_word(name, "_", NAME_LIMIT) || isdigit(*name))
        result = error_set(error, EINVAL,
                           "'%.40s' is not a variable's name: use letters, digits and '_', and no "
                           "digit first",
                           name);
    else if (!assignment[length])
        result = error_set(error, EINVAL, "give the variable a value: %s=VALUE", name);
    free(name);
    return result;
}
