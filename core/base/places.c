#include "core/base/places.h"

#include "build_config.h"
#include "core/base/file.h"
#include "core/base/path.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *variable;
    const char *under_home;
} places[] = {
    [PLACE_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
    [PLACE_DATA] = {"XDG_DATA_HOME", ".local/share"},
    [PLACE_STATE] = {"XDG_STATE_HOME", ".local/state"},
    [PLACE_CACHE] = {"XDG_CACHE_HOME", ".cache"},
    [PLACE_RUNTIME] = {"XDG_RUNTIME_DIR", NULL},
};

/* The XDG rules have a relative value count as none. */
static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

const char *places_home(void)
{
    const char *home = absolute_variable("HOME");
    return home ? home : "/";
}

static char *top_of(enum place place)
{
    const char *given = absolute_variable(places[place].variable);
    /* After su, XDG_RUNTIME_DIR may still name the other user's folder. */
    if (given && (place != PLACE_RUNTIME || access(given, W_OK) == 0 || errno == ENOENT))
        return path_join(given, "easel");
    if (place == PLACE_RUNTIME)
        return places_path(PLACE_STATE, "run");
    return mem_format("%s/%s/easel", places_home(), places[place].under_home);
}

char *places_path(enum place place, const char *name)
{
    char *top = top_of(place);
    char *path = path_join(top, name);
    free(top);
    return path;
}

static int make_private(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "cannot look at %s", path);
    if (status.st_uid != geteuid())
        return error_set(error, EACCES, "%s is another user's: point the XDG variables at your own",
                         path);
    if ((status.st_mode & 077) && chmod(path, 0700) < 0)
        return error_errno(error, "cannot make %s private", path);
    return 0;
}

int places_directory(enum place place, const char *name, char **path, struct error *error)
{
    char *top = top_of(place);
    char *directory = path_join(top, name);
    int result = file_make_directories(directory, error);
    if (result == 0)
        result = make_private(top, error);
    if (result == 0)
        *path = directory;
    else
        free(directory);
    free(top);
    return result;
}

int places_program(const char *name, char **path, struct error *error)
{
    static const char *const from_here[] = {".", EASEL_LIBEXEC_FROM_BIN};
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
        return error_errno(error, "cannot find easel's own program");
    char *here = path_parent(self);
    *path = NULL;
    for (size_t i = 0; i < COUNT_OF(from_here) && !*path; i++) {
        char *candidate = mem_format("%s/%s/%s", here, from_here[i], name);
        *path = realpath(candidate, NULL);
        free(candidate);
    }
    const int result = *path ? 0
                             : error_set(error, ENOENT, "%s is not in %s/%s: install easel again",
                                         name, here, EASEL_LIBEXEC_FROM_BIN);
    free(here);
    return result;
}
