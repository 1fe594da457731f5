/* Finds the work that does not pass through the guest: computing, and changes to files. */
#pragma once

#include "core/task/task.h"
#include "guest/work.h"

enum { ACTIVITY_SAMPLE_MS = 1000 };

/* A zeroed one, given `work`, `root` and `runtime_dir`, is ready. */
struct activity {
    struct work *work;
    const char *root;
    const char *runtime_dir;
    int64_t sampled_at;
    int64_t busy_ms;
    bool is_sampling;
};

/* Notes work if over 5% of a core was used since the last sample. Call it about once a second. */
void activity_sample(struct task *task, struct activity *activity);
/* work_quiet_ms, but before that may reach `interval_ms` the root is searched for changes. */
int64_t activity_quiet_ms(struct task *task, struct activity *activity, int64_t interval_ms);
