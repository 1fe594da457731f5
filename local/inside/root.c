#include "local/inside/root.h"

#include "core/base/mem.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEW_ROOT "/new"
#define BIT(capability) (1U << (capability))

/* What a package manager needs to make users and their files, and init to freeze their programs. */
static const uint32_t kept_capabilities = BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_FOWNER) |
                                          BIT(CAP_FSETID) | BIT(CAP_KILL) | BIT(CAP_SETGID) |
                                          BIT(CAP_SETUID) | BIT(CAP_NET_BIND_SERVICE) |
                                          BIT(CAP_SYS_CHROOT) | BIT(CAP_SETFCAP);

static const char *const carried_mounts[] = {"/proc", "/dev", "/run"};

static const struct {
    const char *path;
    mode_t mode;
} expected_folders[] = {
    {"/workspace", 0755}, {"/root", 0700}, {"/etc", 0755}, {"/tmp", 01777}, {"/run/lock", 01777},
};

static int mount_view(enum view view)
{
    if (view == VIEW_COPY)
        return mount(CONTROL_OWN_FOLDER "/root", NEW_ROOT, NULL, MS_BIND, NULL);
    return mount("overlay", NEW_ROOT, "overlay", MS_NOSUID | MS_NODEV,
                 "userxattr,lowerdir=" CONTROL_IMAGE_FOLDER ",upperdir=" CONTROL_OWN_FOLDER
                 "/root,workdir=" CONTROL_OWN_FOLDER "/work");
}

/* The image may have a link where the mount point belongs. */
static int carry_mount(const char *path)
{
    const char *inside = path + 1;
    struct stat status;
    if (lstat(inside, &status) < 0 || !S_ISDIR(status.st_mode)) {
        unlink(inside);
        mkdir(inside, 0755);
    }
    return mount(path, inside, NULL, MS_BIND | MS_REC, NULL);
}

static int change_root(enum view view)
{
    if (mkdir(NEW_ROOT, 0755) < 0 || mount_view(view) < 0 || chdir(NEW_ROOT) < 0)
        return -errno;
    for (size_t i = 0; i < COUNT_OF(carried_mounts); i++)
        if (carry_mount(carried_mounts[i]) < 0)
            return -errno;
    if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return -errno;
    return 0;
}

static int drop_capabilities(void)
{
    for (uint32_t number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(number < 32 && (kept_capabilities & BIT(number))) &&
            prctl(PR_CAPBSET_DROP, number) < 0)
            return -errno;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = kept_capabilities, .permitted = kept_capabilities}};
    return syscall(SYS_capset, &header, sets) < 0 ? -errno : 0;
}

int root_enter(enum view view)
{
    int result = change_root(view);
    if (result == 0)
        result = drop_capabilities();
    for (size_t i = 0; result == 0 && i < COUNT_OF(expected_folders); i++)
        if (mkdir(expected_folders[i].path, 0700) == 0)
            chmod(expected_folders[i].path, expected_folders[i].mode);
    return result;
}
