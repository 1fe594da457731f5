#include "client/sandbox/exec_stream.h"

#include "client/sandbox/kind.h"

int exec_stream_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const struct exec_start *start, struct exec_stream **stream,
                     struct error *error)
{
    const int result = provider_require(sandbox_provider(sandbox), PROVIDER_ENDPOINTS, error);
    if (result < 0)
        return result;
    return sandbox_kind(sandbox)->endpoints->open_stream(task, sandbox, access, start, stream,
                                                         error);
}

void exec_stream_close(struct exec_stream *stream)
{
    if (stream)
        stream->close(stream);
}

int exec_stream_next(struct task *task, struct exec_stream *stream, int64_t deadline,
                     struct exec_event *event, struct error *error)
{
    return stream->next(task, stream, deadline, event, error);
}

void exec_stream_send(struct exec_stream *stream, const void *bytes, size_t length)
{
    stream->send(stream, bytes, length);
}

int exec_stream_drain(struct task *task, struct exec_stream *stream, size_t backlog,
                      int64_t deadline, struct error *error)
{
    return stream->drain(task, stream, backlog, deadline, error);
}

void exec_stream_resize(struct exec_stream *stream, uint16_t rows, uint16_t columns)
{
    stream->resize(stream, rows, columns);
}
