#include "local/jail/layout.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define INIT_PATH "/run/easel-local"

/* All are at the top, so that bubblewrap follows no path that the sandbox could have changed. */
static const char *const mount_points[] = {"usr", "etc", "proc", "dev", "run"};

/* Links into /usr on most hosts, folders of their own on the rest. */
static const char *const system_folders[] = {"/bin", "/sbin", "/lib", "/lib32", "/lib64"};

static const struct {
    const char *name;
    mode_t mode;
} own_folders[] = {
    {"workspace", 0755}, {"root", 0700}, {"home", 0755},
    {"tmp", 01777},      {"var", 0755},  {"var/tmp", 01777},
};

/* What programs need of /etc. The rest may hold credentials. */
static const char shared_settings[] =
    "/etc/{alternatives,ssl/certs,ssl/openssl.cnf,ca-certificates,pki/ca-trust,pki/tls/certs,"
    "ld.so.cache,ld.so.conf,ld.so.conf.d,terminfo,inputrc,vim,fonts,groff,manpath.config,perl,"
    "python3*,java-*,localtime,timezone,locale.alias,mime.types,protocols,services,shells,"
    "os-release,debian_version}";

static bool is_real_folder(int parent, const char *name)
{
    struct stat status;
    return fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static int make_mount_point(int root, const char *name)
{
    if (is_real_folder(root, name))
        return 0;
    unlinkat(root, name, 0);
    return mkdirat(root, name, 0755);
}

static int mirror_system_folder(int root, const char *path)
{
    if (is_real_folder(AT_FDCWD, path))
        return make_mount_point(root, path_name(path));
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) < 0)
        return 0;
    return symlinkat(target, root, path_name(path)) < 0 && errno != EEXIST ? -1 : 0;
}

static int provision(int root, bool is_new)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(mount_points); i++)
        result = make_mount_point(root, mount_points[i]);
    for (size_t i = 0; result == 0 && i < COUNT_OF(system_folders); i++)
        result = mirror_system_folder(root, system_folders[i]);
    for (size_t i = 0; result == 0 && is_new && i < COUNT_OF(own_folders); i++)
        if ((result = mkdirat(root, own_folders[i].name, 0700)) == 0)
            result = fchmodat(root, own_folders[i].name, own_folders[i].mode, 0);
    return result;
}

static int prepare_for_machine(const char *root, struct error *error)
{
    const bool is_new = mkdir(root, 0700) == 0;
    int fd = chmod(root, 0755) < 0 ? -1 : open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int result =
        fd < 0 || provision(fd, is_new) < 0 ? error_errno(error, "cannot prepare %s", root) : 0;
    file_close(&fd);
    return result;
}

/* Init readies an image's root itself, since only there can it be seen whole. */
int layout_prepare(const struct layout *layout, struct error *error)
{
    char *root = path_join(layout->folder, "root");
    char *work = path_join(layout->folder, "work");
    int result = 0;
    if (layout->view == VIEW_MACHINE)
        result = prepare_for_machine(root, error);
    else if (mkdir(root, 0700) == 0)
        chmod(root, 0755);
    if (layout->view == VIEW_OVERLAY)
        mkdir(work, 0700);
    free(work);
    free(root);
    return result;
}

static void add_host_files(struct strings *argv)
{
    LAYOUT_ADD(argv, "--ro-bind", "/usr", "/usr", "--tmpfs", "/etc");
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (is_real_folder(AT_FDCWD, system_folders[i]))
            LAYOUT_ADD(argv, "--ro-bind", system_folders[i], system_folders[i]);
    glob_t found = {0};
    if (glob(shared_settings, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            LAYOUT_ADD(argv, "--ro-bind-try", found.gl_pathv[i], found.gl_pathv[i]);
    globfree(&found);
}

static void add_confinement(struct strings *argv)
{
    LAYOUT_ADD(argv, "--unshare-user", "--unshare-all", "--uid", "0", "--gid", "0", "--clearenv",
               "--new-session", "--die-with-parent");
}

static void add_kernel_files(struct strings *argv)
{
    LAYOUT_ADD(argv, "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev");
}

void layout_add_scratch_jail(struct strings *argv)
{
    add_confinement(argv);
    add_kernel_files(argv);
    LAYOUT_ADD(argv, "--cap-add", "ALL", "--ro-bind", "/usr", "/usr", "--ro-bind-try",
               "/etc/ld.so.cache", "/etc/ld.so.cache");
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        LAYOUT_ADD(argv, "--ro-bind-try", system_folders[i], system_folders[i]);
}

static void add_machine_view(struct strings *argv, const char *folder)
{
    add_confinement(argv);
    /* Enough to act as root on its own files and ports. None reaches beyond the namespaces. */
    LAYOUT_ADD(argv, "--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add",
               "CAP_FOWNER", "--cap-add", "CAP_NET_BIND_SERVICE", "--bind");
    strings_adopt(argv, path_join(folder, "root"));
    strings_add(argv, "/");
    add_kernel_files(argv);
    add_host_files(argv);
}

/* Init needs the machine's libraries to start. It then leaves them, and most capabilities. */
static void add_image_view(struct strings *argv, const struct layout *layout)
{
    layout_add_scratch_jail(argv);
    LAYOUT_ADD(argv, "--bind", layout->folder, CONTROL_OWN_FOLDER);
    if (layout->view == VIEW_OVERLAY)
        LAYOUT_ADD(argv, "--ro-bind", layout->image, CONTROL_IMAGE_FOLDER);
}

void layout_add_sandbox(struct strings *argv, const struct layout *layout, int program)
{
    if (layout->view == VIEW_MACHINE)
        add_machine_view(argv, layout->folder);
    else
        add_image_view(argv, layout);
    /* A copy, so that /proc/1/exe does not lead to the installed program. */
    LAYOUT_ADD(argv, "--tmpfs", "/run", "--perms", "0555", "--ro-bind-data");
    strings_adopt(argv, mem_format("%d", program));
    LAYOUT_ADD(argv, INIT_PATH, "--hostname", layout->hostname, "--chdir", "/", "--as-pid-1",
               INIT_PATH, "init", control_view_name(layout->view));
}
