/* Running a POSIX sh script through the service's buffered exec. See client/sandbox/endpoints.h. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/buf.h"

/* The service kills a script whose output passes 1 MiB, or that runs for about a minute. */
struct shell_call {
    /*
     * Of any length and any bytes. It starts with a standard PATH and IFS; the sandbox's own PATH
     * is in $easel_path.
     */
    const char *script;
    bool as_root;     /* else as the configured user, or the image's */
    bool repeatable;  /* running it twice is harmless, so it is retried after SANDBOX_UNSURE */
    int64_t extra_ms; /* how long it may run on top of the provider's `timeout` */
};

/* The service mangles output that is not UTF-8, and a NUL ends it here. */
struct shell_result {
    int status;
    struct buf out;
    struct buf errors;
};

/* ENOTSUP where the sandbox has no shell. Free `result` either way. */
int shell_run(struct task *task, struct sandbox *sandbox, const struct access *access,
              const struct shell_call *call, struct shell_result *result, struct error *error);
void shell_result_free(struct shell_result *result);
