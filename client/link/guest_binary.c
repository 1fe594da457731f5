#include "client/link/guest_binary.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"

#include <string.h>

static const char *family_of(const char *machine)
{
    if (text_equals(machine, "amd64"))
        return "x86_64";
    return text_equals(machine, "arm64") ? "aarch64" : machine;
}

int guest_binary_load(const char *machine, struct guest_binary *binary, struct error *error)
{
    *binary = (struct guest_binary){0};
    char *file = mem_format(GUEST_NAME_PREFIX "-%s", family_of(machine));
    char *path = NULL;
    int result = 0;
    /* The sandbox chose `machine`, and must not choose which local file is sent to it. */
    if (strchr(machine, '/') || places_program(file, &path, NULL) < 0)
        result = error_set(error, ENOTSUP, "this easel has no guest for %s processors", machine);
    else if (file_read(path, GUEST_SIZE_MAX, &binary->content, error) < 0)
        result = -ENOTSUP;
    else
        binary->name = guest_name_of(&binary->content);
    free(path);
    free(file);
    return result;
}

void guest_binary_free(struct guest_binary *binary)
{
    buf_free(&binary->content);
    free(binary->name);
}
