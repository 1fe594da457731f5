/* Running a shell script of easel's in a sandbox's root, with or without the guest, for any time.
 */
#pragma once

#include "client/sandbox/sandbox.h"

/*
 * `arguments` become $1 and so on; the list ends with NULL. It fails unless the script exits with
 * 0, and the error then quotes its last line.
 */
int script_run(struct task *task, struct sandbox *sandbox, const char *script,
               const char *const *arguments, struct error *error);
/* The same, and each line that it prints goes to `speaker`, as it is: hostile. */
int script_run_aloud(struct task *task, struct sandbox *sandbox, const char *script,
                     client_speaker *speaker, struct error *error);
