#include "core/task/signals.h"

#include <assert.h>

enum { MOST_SIGNALS = 12 };

struct signals {
    uv_signal_t handles[MOST_SIGNALS];
    size_t open_count;
    uint64_t caught; /* bit N for signal N */
    struct condition arrived;
};

static void on_signal(uv_signal_t *handle, int number)
{
    struct signals *signals = handle->data;
    signals->caught |= UINT64_C(1) << number;
    condition_signal(&signals->arrived);
}

struct signals *signals_open(uv_loop_t *loop, const int *numbers)
{
    assert(*numbers);
    struct signals *signals = MEM_NEW(struct signals);
    for (; *numbers; numbers++) {
        assert(signals->open_count < MOST_SIGNALS);
        uv_signal_t *handle = &signals->handles[signals->open_count++];
        uv_signal_init(loop, handle);
        handle->data = signals;
        uv_signal_start(handle, on_signal, *numbers);
    }
    return signals;
}

static void on_closed(uv_handle_t *handle)
{
    struct signals *signals = handle->data;
    if (--signals->open_count == 0)
        free(signals);
}

void signals_close(struct signals *signals)
{
    for (size_t i = 0; signals && i < signals->open_count; i++)
        uv_close((uv_handle_t *)&signals->handles[i], on_closed);
}

int signals_wait(struct task *task, struct signals *signals, int64_t deadline, int *number)
{
    while (!signals->caught) {
        const int result = condition_wait(task, &signals->arrived, deadline);
        if (result < 0)
            return result;
    }
    *number = __builtin_ctzll(signals->caught);
    signals->caught &= signals->caught - 1;
    return 0;
}
