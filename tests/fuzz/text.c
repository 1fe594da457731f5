/* The small parsers of core/base. */
#include "tests/fuzz/fuzz.h"

#include "core/base/base64.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_copy(data, size);
    struct buf out = {0};
    text_append_printable(&out, text, size);
    assert(text_is_printable(buf_text(&out), out.length));
    base64_decode(&out, text, size);

    int64_t number = 0;
    units_parse_duration(text, &number, NULL);
    units_parse_size(text, &number, NULL);
    assert(number >= 0);

    char *path = NULL;
    struct error error;
    if (path_from_user("/workspace", text, &path, &error) == 0)
        assert(path[0] != '/' && !text_starts_with(path, "../") && !text_ends_with(path, "/.."));
    free(path);
    buf_free(&out);
    free(text);
    return 0;
}
