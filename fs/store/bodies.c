#include "fs/store/bodies.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum folder { BODIES, LABELS, FOLDER_COUNT };

struct bodies {
    char *paths[FOLDER_COUNT];
    int fds[FOLDER_COUNT];
};

struct body_name {
    char text[17];
};

static struct body_name name_of(uint64_t body)
{
    struct body_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, body);
    return name;
}

int bodies_open(const char *journal_folder, struct bodies **opened, struct error *error)
{
    struct bodies *bodies = MEM_NEW(struct bodies);
    *bodies = (struct bodies){
        {path_join(journal_folder, "bodies"), path_join(journal_folder, "labels")}, {-1, -1}};
    int result = 0;
    for (size_t i = 0; i < FOLDER_COUNT && result == 0; i++) {
        result = file_make_directories(bodies->paths[i], error);
        if (result == 0 &&
            (bodies->fds[i] = open(bodies->paths[i], O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            result = error_errno(error, "cannot open %s", bodies->paths[i]);
    }
    if (result == 0)
        *opened = bodies;
    else
        bodies_close(bodies);
    return result;
}

void bodies_close(struct bodies *bodies)
{
    for (size_t i = 0; bodies && i < FOLDER_COUNT; i++) {
        file_close(&bodies->fds[i]);
        free(bodies->paths[i]);
    }
    free(bodies);
}

int bodies_create(const struct bodies *bodies, uint64_t *body, int *fd)
{
    const uint64_t chosen = random_u64() | 1;
    *fd = openat(bodies->fds[BODIES], name_of(chosen).text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                 0600);
    *body = *fd < 0 ? 0 : chosen;
    return *fd < 0 ? -errno : 0;
}

int bodies_open_one(const struct bodies *bodies, uint64_t body)
{
    const int fd = openat(bodies->fds[BODIES], name_of(body).text, O_RDWR | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

char *bodies_path(const struct bodies *bodies, uint64_t body)
{
    return path_join(bodies->paths[BODIES], name_of(body).text);
}

void bodies_unlabel(const struct bodies *bodies, uint64_t body)
{
    if (body)
        unlinkat(bodies->fds[LABELS], name_of(body).text, 0);
}

void bodies_remove(const struct bodies *bodies, uint64_t body)
{
    bodies_unlabel(bodies, body);
    if (body)
        unlinkat(bodies->fds[BODIES], name_of(body).text, 0);
}

int bodies_label(const struct bodies *bodies, uint64_t body, const char *path, bool replace)
{
    const int labels = bodies->fds[LABELS];
    if (!body || symlinkat(path, labels, name_of(body).text) == 0)
        return 0;
    if (errno != EEXIST || !replace)
        return errno == EEXIST ? 0 : -errno;
    unlinkat(labels, "new", 0);
    return symlinkat(path, labels, "new") < 0 ||
                   renameat(labels, "new", labels, name_of(body).text) < 0
               ? -errno
               : 0;
}

char *bodies_read_label(const struct bodies *bodies, uint64_t body)
{
    char path[PATH_LENGTH_LIMIT + 1];
    const ssize_t length = readlinkat(bodies->fds[LABELS], name_of(body).text, path, sizeof path);
    return length > 0 && path_check(path, (size_t)length, NULL) == 0 ? mem_copy(path, length)
                                                                     : NULL;
}

uint64_t *bodies_list(const struct bodies *bodies, size_t *count)
{
    size_t capacity = 1;
    uint64_t *found = mem_alloc(capacity, sizeof *found);
    struct strings names = {0};
    file_list(bodies->paths[BODIES], &names, NULL);
    *count = 0;
    for (size_t i = 0; i < names.count; i++) {
        found = mem_grow(found, &capacity, *count + 1, sizeof *found);
        found[*count] = strtoull(names.items[i], NULL, 16);
        *count += found[*count] != 0;
    }
    strings_free(&names);
    return found;
}

bool bodies_any_labelled(const struct bodies *bodies)
{
    size_t count = 0;
    uint64_t *all = bodies_list(bodies, &count);
    char *label = NULL;
    for (size_t i = 0; i < count && !label; i++)
        label = bodies_read_label(bodies, all[i]);
    const bool found = label;
    free(label);
    free(all);
    return found;
}

void bodies_add_folders(const struct bodies *bodies, struct strings *paths)
{
    for (size_t i = 0; i < FOLDER_COUNT; i++)
        strings_add(paths, bodies->paths[i]);
}
