#include "client/link/share/address.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"
#include "core/task/lock.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

enum { LOCK_MS = 2000 };

/* How the names begin of those that easel, or a usual command for a token or a shell, reads. */
static const char *const variables[] = {
    "ACA_",    "AZURE_",      "IDENTITY_",    "E2B_",           "AWS_",        "CLOUDSDK_",
    "DOCKER_", "CONTAINER_",  "KUBE",         "SSH_AUTH_SOCK=", "SSH_ASKPASS", "SSL_CERT_",
    "HOME=",   "http_proxy=", "https_proxy=", "all_proxy=",     "no_proxy=",
};

static bool names_file_here(const char *line)
{
    char *words = mem_string(line);
    char *rest = words;
    bool names = false;
    const bool is_command = strcasestr(strsep(&rest, "="), "command") != NULL;
    while (is_command && rest && !names) {
        const char *word = strsep(&rest, " \t\"'=<;|&()");
        struct stat status;
        names = word[0] != '/' && stat(word, &status) == 0 && S_ISREG(status.st_mode);
    }
    free(words);
    return names;
}

bool share_is_possible(const struct provider *provider)
{
    const struct provider_settings *settings = provider_settings(provider);
    bool is_possible =
        settings->share_link && settings->guest && !provider_has(provider, PROVIDER_HAS_GATEWAY);
    for (size_t i = 0; is_possible && i < settings->lines.count; i++)
        is_possible = !names_file_here(settings->lines.items[i]);
    return is_possible;
}

static bool is_expanded(const char *section, const char *variable)
{
    const size_t length = strcspn(variable, "=");
    for (const char *at = strchr(section, '$'); at; at = strchr(at + 1, '$')) {
        if (strncmp(at + 1 + (at[1] == '{'), variable, length) == 0)
            return true;
    }
    return false;
}

static bool starts_with_any(const char *text, const char *const *beginnings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strncasecmp(text, beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    }
    return false;
}

/* The user's own program for reaching a machine may choose that by any variable. */
static bool reads_any_variable(const struct strings *lines)
{
    static const char *const any[] = {"command="};
    static const char *const usual[] = {"command=ssh ", "command=docker ", "command=podman ",
                                        "command=kubectl "};
    for (size_t i = 0; i < lines->count; i++) {
        if (starts_with_any(lines->items[i], any, COUNT_OF(any)))
            return !starts_with_any(lines->items[i], usual, COUNT_OF(usual));
    }
    return false;
}

/* The shell that starts the sharing process changes these, and drops those with odd names. */
static bool passes_a_shell(const char *variable)
{
    static const char *const own[] = {
        "PWD=", "OLDPWD=", "SHLVL=", "_=", "IFS=", "OPTIND=", "PPID=", "PS1=", "PS2="};
    char *name = mem_copy(variable, strcspn(variable, "="));
    const bool is_plain = text_is_word(name, "_", strlen(name));
    free(name);
    return is_plain && !starts_with_any(variable, own, COUNT_OF(own));
}

static void describe_variables(const char *section, bool any_matters, struct buf *out)
{
    struct strings chosen = {0};
    for (char *const *each = environ; *each; each++) {
        if (is_expanded(section, *each) || starts_with_any(*each, variables, COUNT_OF(variables)) ||
            (any_matters && passes_a_shell(*each)))
            strings_add(&chosen, *each);
    }
    strings_sort(&chosen);
    for (size_t i = 0; i < chosen.count; i++)
        pack_text(out, chosen.items[i]);
    strings_free(&chosen);
}

static void describe_file(const char *path, struct buf *out)
{
    struct stat status = {0};
    if (path)
        stat(path, &status);
    pack_number(out, status.st_dev);
    pack_number(out, status.st_ino);
    pack_signed(out, status.st_size);
    pack_signed(out, status.st_mtim.tv_sec);
    pack_signed(out, status.st_mtim.tv_nsec);
}

static void describe_installation(struct buf *out)
{
    describe_file("/proc/self/exe", out);
    struct utsname system = {0};
    uname(&system);
    char *name = mem_format(GUEST_NAME_PREFIX "-%s", system.machine);
    char *guest = NULL;
    places_program(name, &guest, NULL);
    describe_file(guest, out);
    free(guest);
    free(name);
    for (enum place place = PLACE_CONFIG; place < PLACE_RUNTIME; place++) {
        char *path = places_path(place, "");
        pack_text(out, path);
        free(path);
    }
}

int share_address(const struct provider *provider, char **path, struct error *error)
{
    char *directory = NULL;
    const int result = places_directory(PLACE_RUNTIME, "links", &directory, error);
    if (result < 0)
        return result;
    const struct provider_settings *settings = provider_settings(provider);
    char *section = strings_join(&settings->lines, "\n");
    struct buf all = {0};
    describe_installation(&all);
    pack_text(&all, provider_name(provider));
    pack_text(&all, provider_address(provider));
    pack_text(&all, section);
    describe_file(settings->ca_file, &all);
    describe_variables(section, reads_any_variable(&settings->lines), &all);
    const XXH128_hash_t hash = XXH3_128bits(all.data, all.length);
    *path = mem_format("%s/%016" PRIx64 "%016" PRIx64, directory, hash.high64, hash.low64);
    buf_free(&all);
    free(section);
    free(directory);
    return 0;
}

int share_lock_address(struct task *task, const char *path, int *fd)
{
    char *directory = path_parent(path);
    char *lock = path_join(directory, "lock");
    const int result = lock_acquire(task, lock, clock_ms() + LOCK_MS, fd, NULL);
    free(lock);
    free(directory);
    return result;
}

uint64_t share_socket_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

void share_remove_socket(struct task *task, const char *path, uint64_t socket)
{
    int lock = -1;
    task_shield(task);
    if (share_socket_at(path) == socket && share_lock_address(task, path, &lock) == 0 &&
        share_socket_at(path) == socket)
        unlink(path);
    task_unshield(task);
    file_close(&lock);
}
