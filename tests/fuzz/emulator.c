/* Any output, with a resize at each byte 0xfe, leaves a sound screen that a mirror can follow. */
#include "tests/fuzz/fuzz.h"

#include "core/term/sync.h"
#include "core/vt/vt.h"
#include "tests/unit/vt/screens.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct vt *vt = vt_new(12, 5, 20);
    const struct vt_screen *screen = vt_screen(vt);
    struct vt_screen mirror;
    vt_screen_init(&mirror, 1, 1);
    struct sync_sender sender;
    sync_sender_init(&sender, screen);
    for (size_t at = 0; at < size;) {
        const uint8_t *mark = memchr(data + at, 0xfe, size - at);
        size_t end = mark ? (size_t)(mark - data) : size;
        vt_write(vt, data + at, end - at);
        if (end + 1 < size)
            vt_resize(vt, data[end + 1] >> 3, data[end + 1] & 7);
        at = end + 2;
        assert(screens_is_sound(screen));

        struct buf frame = {0};
        struct term_status status;
        sync_put_picture(&sender, screen, &frame);
        sync_put_events(&sender, screen, &frame);
        bool applied = sync_apply(&mirror, &status, frame.data, frame.length);
        assert(applied && screens_equal(screen, &mirror));
        buf_free(&frame);
    }
    sync_sender_free(&sender);
    vt_screen_free(&mirror);
    vt_free(vt);
    return 0;
}
