#include "local/image/import.h"

#include "core/base/file.h"
#include "core/task/process.h"
#include "local/image/reference.h"
#include "local/jail/diagnosis.h"
#include "local/jail/layout.h"
#include "local/jail/scratch_jail.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_INTERVAL_MS = 250, VERSION_TIMEOUT_MS = 30000, CONFIG_LIMIT = 16 << 20, MB = 1 << 20 };

#define LAYOUT "oci/layout:image"

struct import {
    const char *folder;
    struct strings environment;
    char **progress;
};

static int require(struct task *task, const char *program, struct error *error)
{
    struct process_output output;
    char *argv[] = {(char *)program, "--version", NULL};
    const int result = process_run(task, argv, clock_ms() + VERSION_TIMEOUT_MS, &output, NULL);
    process_output_free(&output);
    return result < 0 ? error_set(error, ENOEXEC,
                                  "%s cannot be run: install the packages skopeo "
                                  "and umoci",
                                  program)
                      : 0;
}

static void tell(const struct import *import, const char *doing)
{
    char *pattern = mem_format("%s/oci/layout/{*,blobs/*/*}", import->folder);
    glob_t found = {0};
    int64_t bytes = 0;
    struct stat status;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            bytes += stat(found.gl_pathv[i], &status) == 0 ? status.st_size : 0;
    globfree(&found);
    free(pattern);
    free(*import->progress);
    *import->progress = mem_format("%s, %" PRId64 " MB", doing, bytes / MB);
}

/* Frees `argv`. */
static int run_skopeo(struct task *task, const struct import *import, struct strings *argv,
                      struct buf *out, struct error *error)
{
    struct process_options options = {
        .argv = argv->items,
        .environment = import->environment.items,
        .directory = import->folder,
        .streams = {-1, memfd_create("out", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)},
    };
    struct process *process = NULL;
    int status = 0;
    int result = process_start(task_loop(task), &options, &process, error);
    while (process && (result = process_wait(task, process, clock_ms() + LOOK_INTERVAL_MS,
                                             &status)) == -ETIMEDOUT)
        tell(import, "fetching");
    process_close(task, process);
    if (result == 0 && status != 0)
        result = diagnosis_of_program("skopeo", options.streams[2], error);
    if (result == 0 && out && lseek(options.streams[1], 0, SEEK_SET) == 0)
        result = file_read_fd(options.streams[1], CONFIG_LIMIT, out, error);
    file_close(&options.streams[1]);
    file_close(&options.streams[2]);
    strings_free(argv);
    return result;
}

/* umoci reads no zstd. */
static int fetch(struct task *task, const struct import *import, const char *reference,
                 struct error *error)
{
    struct strings argv = {0};
    LAYOUT_ADD(&argv, "skopeo", "--tmpdir", "oci", "copy", "--quiet", "--remove-signatures",
               "--dest-compress-format=gzip", "--dest-compress-level=1");
    if (reference_is_on_loopback(reference))
        strings_add(&argv, "--src-tls-verify=false");
    strings_adopt(&argv, reference_for_skopeo(reference));
    strings_add(&argv, "oci:" LAYOUT);
    return run_skopeo(task, import, &argv, NULL, error);
}

static int read_environment(struct task *task, const struct import *import, cJSON *record,
                            struct error *error)
{
    struct strings argv = {0};
    strings_split(&argv, "skopeo inspect --config oci:" LAYOUT, ' ');
    struct buf text = {0};
    const int result = run_skopeo(task, import, &argv, &text, error);
    cJSON *config = cJSON_Parse(buf_text(&text));
    cJSON *environment = cJSON_AddObjectToObject(record, "environment");
    for (const cJSON *item = json_first(json_member(json_member(config, "config"), "Env")); item;
         item = item->next) {
        char *value = cJSON_GetStringValue(item);
        const char *name = strsep(&value, "=");
        if (value && *name)
            cJSON_AddStringToObject(environment, name, value);
    }
    cJSON_Delete(config);
    buf_free(&text);
    return result;
}

/* Groups cannot be set where root is the only user. All files then become root's. */
static int unpack(struct task *task, const struct import *import, cJSON *record,
                  struct error *error)
{
    static const char line[] =
        "umoci raw unpack $(grep -q deny /proc/self/setgroups && echo --rootless) --image " LAYOUT
        " rootfs && rm -r oci && du -sm rootfs";
    tell(import, "unpacking");
    struct buf size = {0};
    const int result = scratch_jail_run(task, import->folder, line, &size, error);
    cJSON_AddNumberToObject(record, "sizeInMB", strtod(buf_text(&size), NULL));
    buf_free(&size);
    return result;
}

int import_image(struct task *task, const char *reference, const struct uplink *uplink,
                 const char *folder, cJSON *record, char **progress, struct error *error)
{
    struct import import = {.folder = folder, .progress = progress};
    strings_add_all(&import.environment, environ);
    uplink_export(uplink, &import.environment);
    char *downloads = mem_format("%s/oci", folder);
    int result = require(task, "skopeo", error);
    if (result == 0)
        result = require(task, "umoci", error);
    if (result == 0)
        result = file_make_directories(downloads, error);
    if (result == 0)
        result = fetch(task, &import, reference, error);
    if (result == 0)
        result = read_environment(task, &import, record, error);
    if (result == 0)
        result = unpack(task, &import, record, error);
    free(downloads);
    strings_free(&import.environment);
    return result;
}
