#include "local/host/check.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "local/jail/jail.h"

#include <stdio.h>
#include <unistd.h>

static int try_sandbox(struct task *task, void *argument)
{
    struct error *error = argument;
    char *folder = NULL;
    int result = places_directory(PLACE_RUNTIME, "local", &folder, error);
    if (result < 0)
        return result;
    char *own = mem_format("%s/check-%d", folder, getpid());
    struct jail *jail = jail_new();
    struct error trouble = {0};
    result = file_make_directories(own, error);
    if (result == 0)
        result =
            jail_start(task, jail, &(struct layout){.folder = own, .hostname = "check"}, error);
    if (result < 0)
        result = error_prefix(error, result, "local sandboxes cannot start");
    else if (jail_connect(task, jail, &trouble) < 0)
        printf("local sandboxes get no network because %s\n", trouble.text);
    jail_end(task, jail);
    jail_free(jail);
    file_remove_tree(own, NULL);
    free(own);
    free(folder);
    return result;
}

int check_machine(struct error *error)
{
    return task_main(try_sandbox, error);
}
