/* Time in milliseconds. A deadline is a value of clock_ms. */
#pragma once

#include <stdint.h>
#include <time.h>

#define CLOCK_NEVER INT64_MAX

/* Never goes back, and is the same in all processes of one boot. */
int64_t clock_ms(void);
/* Since 1970. */
int64_t clock_wall_ms(void);
/* A file's time, to compare with that. */
int64_t clock_ms_of(struct timespec time);

enum clock_format { CLOCK_DATE_MINUTES, CLOCK_DATE_SECONDS, CLOCK_TIME_OF_DAY };

struct clock_text {
    char text[32];
};

/* A value of clock_wall_ms in the user's time zone. */
struct clock_text clock_local(int64_t wall_ms, enum clock_format format);
