/* Text that may cross over: an offered address, a pasted path, a `path:line` on the screen. */
#include "tests/fuzz/fuzz.h"

#include "core/base/mem.h"
#include "core/base/path.h"
#include "mux/display/address.h"
#include "mux/modes/location_finder.h"
#include "mux/modes/pasted_path.h"

#include <assert.h>
#include <string.h>

static void as_address(const char *text)
{
    struct address address;
    if (address_read(text, &address, NULL) < 0 || !address.is_local)
        return;
    char *through = address_through(text, &address, 9);
    assert(address_read(through, &address, NULL) < 0 || (address.is_local && address.port == 9));
    free(through);
}

static void as_screen(const char *text)
{
    struct strings found = {0};
    location_finder_list(text, &found);
    for (size_t i = 0; i < found.count; i++) {
        *strrchr(found.items[i], ':') = '\0';
        char *path = location_finder_resolve("/w", "/w/d", found.items[i]);
        assert(!path || path_check(path, strlen(path), NULL) == 0);
        free(path);
    }
    strings_free(&found);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_copy(data, size);
    as_address(text);
    as_screen(text);
    char *path = pasted_path_read(text, size, "/home");
    assert(!path || *path == '/');
    free(path);
    free(text);
    return 0;
}
