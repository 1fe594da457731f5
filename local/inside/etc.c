#include "local/inside/etc.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *path;
    const char *content;
} FILES[] = {
    {"/etc/passwd", "root:x:0:0:root:/root:/bin/bash\n"
                    "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"},
    {"/etc/group", "root:x:0:\nnogroup:x:65534:\n"},
    {"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
    /* /usr is read-only, so these two install into the home. */
    {"/etc/npmrc", "prefix=/root/.local\n"},
    {"/etc/pip.conf", "[global]\nbreak-system-packages = true\nroot-user-action = ignore\n"},
    {"/etc/profile", "[ -z \"${BASH-}\" ] || [ -z \"${PS1-}\" ] || . /etc/bash.bashrc\n"},
    {"/etc/bash.bashrc", "PS1='\\u@\\h:\\w\\$ '\n"
                         "shopt -s checkwinsize\n"
                         "alias ls='ls --color=auto'\n"},
};

static int write_file(const char *path, const char *content)
{
    /* In an image it may be a link that leads nowhere. */
    unlink(path);
    FILE *file = fopen(path, "we");
    if (!file)
        return -errno;
    fputs(content, file);
    return fclose(file) == 0 ? 0 : -errno;
}

static int write_host_names(void)
{
    char name[80] = "";
    char text[160];
    (void)gethostname(name, sizeof name - 1);
    snprintf(text, sizeof text, "127.0.0.1 localhost\n127.0.1.1 %s\n::1 ip6-localhost\n", name);
    int result = write_file("/etc/hosts", text);
    snprintf(text, sizeof text, "%s\n", name);
    return result < 0 ? result : write_file("/etc/hostname", text);
}

int etc_populate(enum view view)
{
    int result = write_host_names();
    /* slirp4netns relays this address to the host's resolver. */
    if (result == 0)
        result = write_file("/etc/resolv.conf", "nameserver 10.0.2.3\n");
    /* An image's /etc lasts, and what a program did to it must not keep the sandbox from starting.
     */
    if (view != VIEW_MACHINE)
        return 0;
    for (size_t i = 0; result == 0 && i < sizeof FILES / sizeof *FILES; i++)
        result = write_file(FILES[i].path, FILES[i].content);
    return result;
}
