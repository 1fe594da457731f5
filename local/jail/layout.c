#include "local/jail/layout.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define INIT_PATH "/run/easel-local"
#define ADD(argv, ...) strings_add_all(argv, (char *const *)(const char *[]){__VA_ARGS__, NULL})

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

static int furnish(int root, bool is_new)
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

int layout_prepare(const char *root, struct error *error)
{
    const bool is_new = mkdir(root, 0700) == 0;
    int fd = chmod(root, 0755) < 0 ? -1 : open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int result =
        fd < 0 || furnish(fd, is_new) < 0 ? error_errno(error, "cannot prepare %s", root) : 0;
    file_close(&fd);
    return result;
}

static void add_host_files(struct strings *argv)
{
    ADD(argv, "--ro-bind", "/usr", "/usr", "--tmpfs", "/etc");
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (is_real_folder(AT_FDCWD, system_folders[i]))
            ADD(argv, "--ro-bind", system_folders[i], system_folders[i]);
    glob_t found = {0};
    if (glob(shared_settings, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            ADD(argv, "--ro-bind-try", found.gl_pathv[i], found.gl_pathv[i]);
    globfree(&found);
}

void layout_command(struct strings *argv, const char *root, const char *hostname, int program)
{
    ADD(argv, "bwrap", "--unshare-user", "--unshare-all", "--uid", "0", "--gid", "0");
    ADD(argv, "--hostname", hostname, "--clearenv", "--new-session", "--die-with-parent");
    /* Enough to act as root on its own files and ports. None reaches beyond the namespaces. */
    ADD(argv, "--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER",
        "--cap-add", "CAP_NET_BIND_SERVICE");
    ADD(argv, "--bind", root, "/", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev");
    add_host_files(argv);
    /* A copy, so that /proc/1/exe does not lead to the installed program. */
    ADD(argv, "--tmpfs", "/run", "--perms", "0555", "--ro-bind-data");
    strings_adopt(argv, mem_format("%d", program));
    ADD(argv, INIT_PATH, "--chdir", "/", "--as-pid-1", INIT_PATH, "init");
}
