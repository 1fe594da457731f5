/* The terminal protocol, as both ends read it: any bytes leave a sound screen. */
#include "tests/fuzz/fuzz.h"

#include "core/term/console.h"
#include "core/term/sync.h"
#include "tests/unit/vt/screens.h"

#include <assert.h>

static void as_frame(const uint8_t *data, size_t size)
{
    struct vt_screen mirror;
    struct term_status status = {0};
    vt_screen_init(&mirror, 12, 5);
    sync_apply(&mirror, &status, data, size);
    assert(screens_is_sound(&mirror));
    assert(text_is_printable(buf_text(&mirror.title.text), mirror.title.text.length));
    assert(text_is_printable(status.message, strlen(status.message)));
    vt_screen_free(&mirror);
}

static void as_request(const uint8_t *data, size_t size)
{
    struct unpack in = unpack_start(data, size);
    struct term_open open;
    term_unpack_open(&in, &open);
    term_open_free(&open);

    open =
        (struct term_open){.name = "t", .writer = 1, .columns = 4, .rows = 1, .history_lines = 9};
    struct console *console = console_new(&open);
    struct buf outbox = {0};
    struct viewer *viewer = viewer_new(console, &open, 1, 0, &outbox);
    const char output[] = "\033[?1003;2004hseveral lines of history";
    console_output(console, output, strlen(output), 1);
    viewer_receive(viewer, data, size);
    console_settle(console, 1);
    assert(screens_is_sound(console_screen(console)));
    viewer_free(viewer);
    console_free(console);
    buf_free(&outbox);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    as_frame(data, size);
    as_request(data, size);
    return 0;
}
