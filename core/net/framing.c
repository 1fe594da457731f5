/* On wslay's frames, since its messages cost several times as much to check and copy. */
#include "core/net/framing.h"

#include "core/base/random.h"

#include <errno.h>
#include <string.h>
#include <wslay/wslay.h>

struct framing {
    wslay_frame_context_ptr wslay;
    bool is_client;
    struct buf *input; /* during a call */
    struct buf *output;
    uint64_t frame_left; /* of the frame that is being read */
    uint8_t kind;        /* of the message in `data`; 0 between messages */
    struct buf data;
    struct buf control; /* which may come between a message's frames */
};

static ssize_t give_input(uint8_t *bytes, size_t size, int flags, void *argument)
{
    (void)flags;
    struct buf *input = ((struct framing *)argument)->input;
    const size_t length = SMALLER(size, input->length);
    if (length == 0)
        return -1;
    memcpy(bytes, input->data, length);
    buf_consume(input, length);
    return (ssize_t)length;
}

static ssize_t take_output(const uint8_t *bytes, size_t length, int flags, void *argument)
{
    (void)flags;
    buf_append(((struct framing *)argument)->output, bytes, length);
    return (ssize_t)length;
}

static int make_mask(uint8_t *mask, size_t size, void *argument)
{
    (void)argument;
    const uint64_t bits = random_u64();
    memcpy(mask, &bits, SMALLER(size, sizeof bits));
    return 0;
}

struct framing *framing_new(bool is_client)
{
    static const struct wslay_frame_callbacks callbacks = {take_output, give_input, make_mask};
    struct framing *framing = MEM_NEW(struct framing);
    framing->is_client = is_client;
    if (wslay_frame_context_init(&framing->wslay, &callbacks, framing) != 0)
        mem_exhausted();
    return framing;
}

void framing_free(struct framing *framing)
{
    wslay_frame_context_free(framing->wslay);
    buf_free(&framing->data);
    buf_free(&framing->control);
    free(framing);
}

void framing_write(struct framing *framing, enum framing_kind kind, const struct buf *message,
                   struct buf *out)
{
    framing->output = out;
    wslay_frame_send(framing->wslay, &(struct wslay_frame_iocb){.fin = 1,
                                                                .opcode = kind,
                                                                .payload_length = message->length,
                                                                .mask = framing->is_client,
                                                                .data = message->data,
                                                                .data_length = message->length});
}

static int begin_frame(struct framing *framing, const struct wslay_frame_iocb *frame, size_t limit)
{
    const uint8_t opcode = frame->opcode;
    framing->frame_left = frame->payload_length;
    if (frame->rsv || frame->mask == framing->is_client)
        return -EPROTO;
    /* wslay has seen to it that these are short and whole. */
    if (opcode >= FRAMING_CLOSE)
        return opcode <= FRAMING_PONG ? 0 : -EPROTO;
    if (opcode > FRAMING_BINARY || (opcode == WSLAY_CONTINUATION_FRAME) != (framing->kind != 0))
        return -EPROTO;
    if (!framing->kind)
        framing->kind = opcode;
    return frame->payload_length > limit - framing->data.length ? -EMSGSIZE : 0;
}

int framing_read(struct framing *framing, struct buf *input, size_t limit, struct buf *message)
{
    framing->input = input;
    for (;;) {
        struct wslay_frame_iocb frame = {0};
        const ssize_t got = wslay_frame_recv(framing->wslay, &frame);
        if (got == WSLAY_ERR_WANT_READ && input->length > 0)
            continue;
        if (got < 0)
            return got == WSLAY_ERR_WANT_READ ? -EAGAIN : -EPROTO;
        const int begun = framing->frame_left == 0 ? begin_frame(framing, &frame, limit) : 0;
        if (begun < 0)
            return begun;
        const bool is_control = frame.opcode >= FRAMING_CLOSE;
        struct buf *gathered = is_control ? &framing->control : &framing->data;
        buf_append(gathered, frame.data, frame.data_length);
        framing->frame_left -= frame.data_length;
        if (framing->frame_left > 0 || !frame.fin)
            continue;
        const int kind = is_control ? frame.opcode : framing->kind;
        framing->kind = is_control ? framing->kind : 0;
        buf_free(message);
        *message = *gathered;
        *gathered = (struct buf){0};
        return kind;
    }
}
