#include "guest/folders.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

char *folders_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
    return path ? path : mem_require(mem_string((const char *)getauxval(AT_EXECFN)));
}

/* Its parent may be open to everyone, so a folder that somebody else has put there will not do. */
static bool claim(const char *path)
{
    struct stat status;
    mkdir(path, 0700);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           chmod(path, 0700) == 0 && access(path, W_OK) == 0;
}

static char *claim_runtime(const char *base, const char *sandbox)
{
    char *own = mem_format("%s/.easel-%u", base, (unsigned)geteuid());
    char *path = mem_format("%s/%016" PRIx64, own, XXH3_64bits(sandbox, strlen(sandbox)));
    if (!claim(own) || !claim(path)) {
        free(path);
        path = NULL;
    }
    free(own);
    return path;
}

int folders_runtime(const char *sandbox, const char *root, char **path, struct error *error)
{
    const char *const bases[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", getenv("HOME")};
    *path = NULL;
    for (int inside_root = 0; inside_root <= 1; inside_root++) {
        for (size_t i = 0; i < COUNT_OF(bases) && !*path; i++) {
            if (bases[i] && bases[i][0] == '/' && inside_root == !!path_below(root, bases[i]))
                *path = claim_runtime(bases[i], sandbox);
        }
    }
    return *path
               ? 0
               : error_set(error, EACCES, "the user can make no folder in /tmp, /dev/shm or HOME");
}

char *folders_store(const char *root)
{
    const char *home = getenv("HOME");
    char *candidates[] = {
        home && home[0] == '/' ? path_join(home, ".local/state/easel") : NULL,
        mem_format("/var/tmp/easel-%u", (unsigned)geteuid()),
        mem_format("/tmp/easel-%u", (unsigned)geteuid()),
    };
    char *store = NULL;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!store && candidates[i] && !path_below(root, candidates[i]) &&
            file_make_directories(candidates[i], NULL) == 0 && claim(candidates[i]))
            store = candidates[i];
        else
            free(candidates[i]);
    }
    return store;
}

/* It is kept as a link's target, which two guests that start at once make whole or not at all. */
uint64_t folders_machine(const char *store)
{
    const char *given = getenv(FOLDERS_MACHINE_VARIABLE);
    if (given)
        return strtoull(given, NULL, 16);
    if (!store)
        return 0;
    char *path = path_join(store, "machine-1");
    char number[17];
    random_hex(number, sizeof number);
    const bool is_there = symlink(number, path) == 0 || readlink(path, number, 16) == 16;
    free(path);
    return is_there ? strtoull(number, NULL, 16) : 0;
}

void folders_sweep(const char *folder, const char *prefix, int64_t age_s)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat status;
        if (text_starts_with(entry->d_name, prefix) &&
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - status.st_ctime > age_s)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}
