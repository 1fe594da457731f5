#include "core/wire/greeting.h"

#include "core/base/pack.h"
#include "core/wire/frame.h"

#include <string.h>

/* No command line can hold a NUL, so no echo of one is taken for the guest. */
static const char marker[] = "\0easel link\0";
enum { MARKER_SIZE = sizeof marker - 1 };

void greeting_put_hello(struct buf *out)
{
    buf_append(out, marker, MARKER_SIZE);
    const size_t start = frame_begin(out, FRAME_HELLO);
    pack_number(out, WIRE_VERSION);
    frame_end(out, start);
}

void greeting_put_opening(struct buf *out, const struct opening *opening)
{
    const size_t start = frame_begin(out, FRAME_OPENING);
    pack_number(out, WIRE_VERSION);
    pack_text(out, opening->sandbox);
    pack_text(out, opening->root);
    pack_number(out, opening->session);
    pack_number(out, opening->resume);
    pack_number(out, opening->received);
    frame_end(out, start);
}

void greeting_put_welcome(struct buf *out, const struct welcome *welcome)
{
    const size_t start = frame_begin(out, FRAME_WELCOME);
    pack_number(out, welcome->kind);
    pack_number(out, welcome->received);
    pack_number(out, welcome->machine);
    pack_text(out, welcome->reason);
    frame_end(out, start);
}

/* Consumes `skip` bytes and the frame after them. `in` is valid until `input` next grows. */
static int take_frame(struct buf *input, size_t skip, enum frame_type type, struct unpack *in,
                      struct error *error)
{
    if (input->length <= skip)
        return -EAGAIN;
    struct frame frame;
    const int length = frame_parse(input->data + skip, input->length - skip, &frame, error);
    if (length <= 0)
        return length < 0 ? length : -EAGAIN;
    if (frame.type != type)
        return error_set(error, EPROTO, "the link's greeting is out of order");
    *in = unpack_start(frame.payload, frame.size);
    buf_consume(input, skip + (size_t)length);
    return 0;
}

static int check_version(struct unpack *in, struct error *error)
{
    const uint64_t version = unpack_number(in);
    if (version == WIRE_VERSION)
        return 0;
    return error_set(error, EPROTONOSUPPORT,
                     "the other end speaks version %llu of the link and this end version %d; "
                     "use the same release of easel on both",
                     (unsigned long long)version, WIRE_VERSION);
}

static int check_done(const struct unpack *in, struct error *error)
{
    return unpack_done(in) ? 0 : error_set(error, EPROTO, "the link's greeting is malformed");
}

int greeting_take_hello(struct buf *input, struct error *error)
{
    const size_t searched = SMALLER(input->length, (size_t)WIRE_NOISE_MAX + MARKER_SIZE);
    const uint8_t *found = searched ? memmem(input->data, searched, marker, MARKER_SIZE) : NULL;
    if (!found && searched < WIRE_NOISE_MAX + MARKER_SIZE)
        return -EAGAIN;
    if (!found)
        return error_set(error, EPROTO, "over %d KiB of other output came and no hello",
                         WIRE_NOISE_MAX / 1024);
    struct unpack in;
    const size_t skip = (size_t)(found - input->data) + MARKER_SIZE;
    const int result = take_frame(input, skip, FRAME_HELLO, &in, error);
    return result < 0 ? result : check_version(&in, error);
}

int greeting_take_opening(struct buf *input, struct opening *opening, struct error *error)
{
    struct unpack in;
    int result = take_frame(input, 0, FRAME_OPENING, &in, error);
    if (result == 0)
        result = check_version(&in, error);
    if (result < 0)
        return result;
    frame_unpack_text(&in, opening->sandbox, sizeof opening->sandbox);
    frame_unpack_text(&in, opening->root, sizeof opening->root);
    opening->session = unpack_number(&in);
    opening->resume = unpack_number(&in);
    opening->received = unpack_number(&in);
    return check_done(&in, error);
}

int greeting_take_welcome(struct buf *input, struct welcome *welcome, struct error *error)
{
    struct unpack in;
    const int result = take_frame(input, 0, FRAME_WELCOME, &in, error);
    if (result < 0)
        return result;
    welcome->kind = (enum welcome_kind)unpack_at_most(&in, WELCOME_UNBEGUN);
    welcome->received = unpack_number(&in);
    welcome->machine = unpack_number(&in);
    frame_unpack_text(&in, welcome->reason, sizeof welcome->reason);
    return check_done(&in, error);
}
