#include "guest/exec/request.h"

#include "core/base/pack.h"
#include "core/base/path.h"

#include <string.h>
#include <unistd.h>

static int check_directory(const char *directory, struct error *error)
{
    char *inside = path_join(directory, ".");
    const int result =
        access(inside, X_OK) == 0 ? 0 : error_errno(error, "cannot enter %s", directory);
    free(inside);
    return result;
}

int exec_request_parse(const struct buf *opening, const char *root, struct exec_request *request,
                       struct error *error)
{
    struct unpack in = unpack_start(opening->data, opening->length);
    *request = (struct exec_request){.job = unpack_number(&in)};
    request->timeout_ms = (int64_t)unpack_at_most(&in, INT64_MAX / 4);
    request->outage_limit_ms = (int64_t)unpack_at_most(&in, INT64_MAX / 4);
    char *below = unpack_text(&in, PATH_LENGTH_LIMIT);
    request->directory = path_join(root, below);
    free(below);

    for (uint64_t left = unpack_at_most(&in, in.left); left > 0; left--)
        strings_adopt(&request->arguments, unpack_text(&in, in.left));
    strings_add_all(&request->environment, environ);
    strings_set_variable(&request->environment, mem_format("PWD=%s", request->directory));
    for (uint64_t left = unpack_at_most(&in, in.left); left > 0; left--)
        strings_set_variable(&request->environment, unpack_text(&in, in.left));

    if (!unpack_done(&in) || request->arguments.count == 0)
        return error_set(error, EINVAL, "the request to run a command is malformed");
    return check_directory(request->directory, error);
}

void exec_request_free(struct exec_request *request)
{
    free(request->directory);
    strings_free(&request->arguments);
    strings_free(&request->environment);
}
