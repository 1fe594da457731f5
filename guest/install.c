#include "guest/install.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"
#include "guest/folders.h"

#include <stdio.h>
#include <sys/stat.h>

enum { ABANDONED_AFTER_S = 600 };

static int check_whole(const char *upload, const char *name, struct error *error)
{
    struct buf binary = {0};
    int result = file_read(upload, GUEST_SIZE_MAX, &binary, error);
    char *actual = guest_name_of(&binary);
    if (result == 0 && !text_equals(actual, name))
        result = error_set(error, EBADMSG, "the upload arrived damaged");
    free(actual);
    buf_free(&binary);
    return result;
}

static int install(const char *upload, const char *name, struct error *error)
{
    char *folder = path_parent(upload);
    char *path = path_join(folder, name);
    int result = check_whole(upload, name, error);
    /* Whatever umask the endpoint has, the user who runs the guest must reach it. */
    chmod(folder, 0755);
    if (result == 0 && (chmod(upload, 0755) < 0 || rename(upload, path) < 0))
        result = error_errno(error, "cannot make %s", path);
    folders_sweep(folder, GUEST_UPLOAD_PREFIX, ABANDONED_AFTER_S);
    free(path);
    free(folder);
    return result;
}

int install_main(int argc, char **argv)
{
    struct error error = {0};
    char *upload = folders_program();
    const int result = argc == 2 ? install(upload, argv[1], &error)
                                 : error_set(&error, EINVAL, "usage: install NAME");
    puts(result == 0 ? GUEST_INSTALLED : error.text);
    free(upload);
    return result < 0;
}
