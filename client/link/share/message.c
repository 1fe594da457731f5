#include "client/link/share/message.h"

int share_send(struct task *task, struct share_talk *talk, enum share_message kind,
               int64_t deadline)
{
    struct buf out = {0};
    pack_number(&out, kind);
    pack_bytes(&out, buf_text(&talk->draft), talk->draft.length);
    buf_truncate(&talk->draft, 0);
    const int result = talk->pipe->write(task, talk->pipe, out.data, out.length, deadline, NULL);
    buf_free(&out);
    return result;
}

int share_receive(struct task *task, struct share_talk *talk, int64_t deadline, struct unpack *in)
{
    for (;;) {
        struct unpack all = unpack_start(talk->input.data, talk->input.length);
        const uint64_t kind = unpack_at_most(&all, SHARE_OUTCOME);
        size_t length = 0;
        const uint8_t *content = unpack_bytes(&all, &length);
        if (!all.failed) {
            *in = unpack_start(content, length);
            buf_consume(&talk->input, talk->input.length - all.left);
            return (int)kind;
        }
        const int result = talk->pipe->read(task, talk->pipe, &talk->input, deadline, NULL);
        if (result < 0)
            return result;
    }
}

void share_hang_up(struct task *task, struct share_talk *talk)
{
    if (talk->pipe)
        talk->pipe->close(task, talk->pipe);
    talk->pipe = NULL;
    buf_free(&talk->input);
    buf_free(&talk->draft);
}
