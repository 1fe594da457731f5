/* Time in milliseconds. A deadline is a value of clock_ms. */
#pragma once

#include <stdint.h>

#define CLOCK_NEVER INT64_MAX

/* Never goes back, and is the same in all processes of one boot. */
int64_t clock_ms(void);
/* Since 1970. */
int64_t clock_wall_ms(void);
