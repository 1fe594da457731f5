#include "core/base/clock.h"

int64_t clock_ms_of(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int64_t read_ms(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return clock_ms_of(now);
}

int64_t clock_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

struct clock_text clock_local(int64_t wall_ms, enum clock_format format)
{
    struct clock_text out = {""};
    struct tm parts;
    if (localtime_r(&(time_t){wall_ms / 1000}, &parts))
        strftime(out.text, sizeof out.text,
                 format == CLOCK_DATE_MINUTES   ? "%Y-%m-%d %H:%M"
                 : format == CLOCK_DATE_SECONDS ? "%Y-%m-%d %H:%M:%S"
                                                : "%H:%M:%S",
                 &parts);
    return out;
}
