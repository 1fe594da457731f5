#include "local/jail/diagnosis.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <string.h>
#include <unistd.h>

enum { COMPLAINT_SIZE = 400 };

static const struct {
    const char *file;
    const char *forbidding_value;
    const char *explanation;
} switches[] = {
    {"/proc/sys/user/max_user_namespaces", "0",
     "user namespaces are turned off: run 'sudo sysctl user.max_user_namespaces=10000'"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0",
     "user namespaces are for root only: run 'sudo sysctl kernel.unprivileged_userns_clone=1'"},
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
     "AppArmor restricts user namespaces: copy easel's share/easel/apparmor-profile to "
     "/etc/apparmor.d/easel-local and run 'sudo systemctl reload apparmor'"},
};

static const char *last_words(int output, char text[COMPLAINT_SIZE])
{
    const off_t start = LARGER(lseek(output, 0, SEEK_END) - (COMPLAINT_SIZE - 1), 0);
    const ssize_t length = pread(output, text, COMPLAINT_SIZE - 1, start);
    text[LARGER(length, 0)] = '\0';
    for (char *line_break; (line_break = strchr(text, '\n'));)
        *line_break = ' ';
    const char *words = text_trim(text);
    return *words ? words : "it gave no reason";
}

static bool file_says(const char *path, const char *value)
{
    struct buf content = {0};
    const bool says = file_read(path, COMPLAINT_SIZE, &content, NULL) == 0 &&
                      text_equals(text_trim(buf_text(&content)), value);
    buf_free(&content);
    return says;
}

int diagnosis_of_bwrap(int start_result, int output, struct error *error)
{
    if (start_result < 0)
        return error_set(error, ENOEXEC, "cannot run bwrap (%s): install the package bubblewrap",
                         strerror(-start_result));
    char text[COMPLAINT_SIZE];
    const char *complaint = last_words(output, text);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (file_says(switches[i].file, switches[i].forbidding_value))
            return error_set(error, ENOEXEC, "%s (%s)", switches[i].explanation, complaint);
    return error_set(error, ENOEXEC,
                     "bubblewrap failed (%s): if this is a container, let it make user namespaces "
                     "and mount /proc",
                     complaint);
}

int diagnosis_of_slirp(int start_result, int output, struct error *error)
{
    if (start_result < 0)
        return error_set(error, ENOEXEC, "slirp4netns cannot be run (%s): install that package",
                         strerror(-start_result));
    if (access("/dev/net/tun", R_OK | W_OK) < 0)
        return error_set(error, ENOEXEC,
                         "/dev/net/tun cannot be opened (%s): run 'sudo modprobe tun' and "
                         "'sudo chmod 666 /dev/net/tun'",
                         strerror(errno));
    return diagnosis_of_program("slirp4netns", output, error);
}

int diagnosis_of_program(const char *name, int output, struct error *error)
{
    char text[COMPLAINT_SIZE];
    return error_set(error, ENOEXEC, "%s failed (%s)", name, last_words(output, text));
}
