#include "local/inside/files.h"

#include "core/base/file.h"
#include "core/base/mem.h"
#include "local/common/json.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_of(const cJSON *arguments)
{
    return json_text(arguments, "path");
}

static int apply_mode(const cJSON *arguments)
{
    const cJSON *mode = json_member(arguments, "mode");
    return mode && chmod(path_of(arguments), (mode_t)mode->valueint) < 0 ? -errno : 0;
}

/* Whatever goes wrong here shows when the path itself is made. */
static void make_parents(const char *path)
{
    char *parent = mem_copy(path, (size_t)(strrchr(path, '/') - path));
    file_make_open_directories(parent);
    free(parent);
}

static int answer_with(struct control_message *answer, int fd)
{
    if (fd < 0)
        return fd;
    answer->fds[answer->fd_count++] = fd;
    return 0;
}

/* The host must never be handed something that could keep it waiting. */
static int open_regular(const char *path, int flags)
{
    int fd = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644);
    if (fd < 0)
        return -errno;
    struct stat status = {0};
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fd;
    close(fd);
    return S_ISDIR(status.st_mode) ? -EISDIR : -ENXIO;
}

int files_read(const cJSON *arguments, struct control_message *answer)
{
    return answer_with(answer, open_regular(path_of(arguments), O_RDONLY));
}

int files_write(const cJSON *arguments, struct control_message *answer)
{
    if (json_flag(arguments, "parents"))
        make_parents(path_of(arguments));
    int fd = open_regular(path_of(arguments), O_WRONLY | O_CREAT | O_TRUNC);
    return answer_with(answer, fd) < 0 ? fd : apply_mode(arguments);
}

/* Returns the service's FileInfo, or NULL with errno set. */
static cJSON *describe(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return NULL;
    cJSON *info = cJSON_CreateObject();
    cJSON_AddStringToObject(info, "name", strrchr(path, '/') + 1);
    cJSON_AddStringToObject(info, "path", path);
    cJSON_AddNumberToObject(info, "size", (double)status.st_size);
    cJSON_AddNumberToObject(info, "mode", status.st_mode & ACCESSPERMS);
    cJSON_AddBoolToObject(info, "isDir", S_ISDIR(status.st_mode));
    cJSON_AddBoolToObject(info, "isSymlink", S_ISLNK(status.st_mode));
    if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target - 1);
        target[length > 0 ? length : 0] = '\0';
        cJSON_AddStringToObject(info, "symlinkTarget", target);
    }
    cJSON_AddNumberToObject(info, "modifiedTime", (double)status.st_mtim.tv_sec);
    return info;
}

static int answer_with_document(struct control_message *answer, cJSON *document)
{
    int fd = control_pack(document);
    cJSON_Delete(document);
    return answer_with(answer, fd);
}

int files_stat(const cJSON *arguments, struct control_message *answer)
{
    cJSON *info = describe(path_of(arguments));
    return info ? answer_with_document(answer, info) : -errno;
}

int files_list(const cJSON *arguments, struct control_message *answer)
{
    const char *path = path_of(arguments);
    DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    cJSON *listing = cJSON_CreateObject();
    cJSON_AddStringToObject(listing, "path", path);
    cJSON *entries = cJSON_AddArrayToObject(listing, "entries");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *entry_path = mem_format("%s%s%s", path, separator, entry->d_name);
        cJSON_AddItemToArray(entries, describe(entry_path));
        free(entry_path);
    }
    closedir(folder);
    return answer_with_document(answer, listing);
}

int files_mkdir(const cJSON *arguments, struct control_message *answer)
{
    (void)answer;
    const char *path = path_of(arguments);
    bool parents = json_flag(arguments, "parents");
    if (parents)
        make_parents(path);
    if (mkdir(path, 0755) == 0)
        return apply_mode(arguments);
    int result = -errno;
    struct stat status;
    return parents && stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? 0 : result;
}

int files_delete(const cJSON *arguments, struct control_message *answer)
{
    (void)answer;
    if (remove(path_of(arguments)) == 0)
        return 0;
    if (errno == ENOTEMPTY && json_flag(arguments, "recursive"))
        return file_remove_tree(path_of(arguments), NULL);
    return -errno;
}
