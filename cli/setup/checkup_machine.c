#include "cli/setup/checkup.h"

#include "client/link/guest_binary.h"
#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/task/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

enum { PROGRAM_MS = 20000 };

static int check_fuse(struct task *task, struct error *error)
{
    int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, errno, "cannot open /dev/fuse (%s): %s", strerror(errno),
                         errno == EACCES ? "run 'sudo chmod 666 /dev/fuse'"
                                         : "run 'sudo modprobe fuse'; a container needs "
                                           "'--device /dev/fuse'");
    file_close(&fd);
    char *argv[] = {"fusermount3", "--version", NULL};
    struct process_output output;
    const int result = process_run(task, argv, clock_ms() + PROGRAM_MS, &output, NULL);
    process_output_free(&output);
    return result < 0 ? error_set(error, result, "fusermount3 is missing: install fuse3") : 0;
}

static void check_namespaces(struct task *task, struct checkup *checkup)
{
    char *argv[] = {NULL, "check", NULL};
    struct process_output output = {0};
    struct error error;
    int result = places_program("easel-local", &argv[0], &error);
    if (result == 0)
        result = process_run(task, argv, clock_ms() + PROGRAM_MS, &output, &error);
    if (result == 0 && output.status != 0)
        result = error_set(&error, EIO, "%s", text_trim(buf_text(&output.errors)));
    const char *remark = text_trim(buf_text(&output.out));
    checkup_note(checkup, "namespaces", result, &error, "%s",
                 *remark ? remark : "local sandboxes can start");
    process_output_free(&output);
    free(argv[0]);
}

static void check_guest(struct checkup *checkup, const char *machine)
{
    struct guest_binary binary;
    struct error error;
    const int result = guest_binary_load(machine, &binary, &error);
    if (result < 0)
        error_format(&error, result,
                     "%s: install easel again, with 'packaging/quickstart' or its package",
                     error.text);
    checkup_note(checkup, "guest", result, &error, "there is a build for %s", machine);
    guest_binary_free(&binary);
}

void checkup_machine(struct task *task, struct checkup *checkup, bool has_local)
{
    struct error error;
    checkup_note(checkup, "FUSE", check_fuse(task, &error), &error, "mounts can be made");
    if (has_local)
        check_namespaces(task, checkup);

    struct utsname own = {0};
    uname(&own);
    check_guest(checkup, "x86_64"); /* what the service's sandboxes are */
    if (!text_equals(own.machine, "x86_64"))
        check_guest(checkup, own.machine);
}
