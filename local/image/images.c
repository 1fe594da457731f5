#include "local/image/images.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "local/common/guid.h"
#include "local/image/import.h"
#include "local/image/reference.h"
#include "local/jail/scratch_jail.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { IMAGE_VERSION = 1 };

#define RECORD_NAME "image.json"

enum state { CREATING, READY, FAILED };

static const char *const state_names[] = {
    [CREATING] = "Creating", [READY] = "Ready", [FAILED] = "Failed"};

struct image {
    struct list_link link;
    struct images *images;
    struct guid id;
    cJSON *record;
    enum state state;
    char *news; /* its progress, or why it failed */
    struct uplink *uplink;
    struct task_group *importer;
};

struct images {
    uv_loop_t *loop;
    char *folder;
    char *scratch;
    struct list all;
};

static struct image *add(struct images *images, const char *id, cJSON *record, enum state state)
{
    struct image *image = MEM_NEW(struct image);
    *image = (struct image){.images = images, .record = record, .state = state};
    snprintf(image->id.text, sizeof image->id.text, "%.36s", id);
    list_append(&images->all, &image->link);
    return image;
}

static void drop(struct task *task, struct image *image)
{
    list_remove(&image->images->all, &image->link);
    task_group_close(task, image->importer);
    if (image->uplink)
        uplink_free(image->uplink);
    cJSON_Delete(image->record);
    free(image->news);
    free(image);
}

static struct image *find(const struct images *images, const char *id)
{
    LIST_EACH (image, &images->all, struct image, link)
        if (text_equals(image->id.text, id))
            return image;
    return NULL;
}

/* One with a damaged record is listed as failed, so that it can be deleted. */
static int load(struct images *images, const char *id, struct error *error)
{
    char *path = mem_format("%s/%s/" RECORD_NAME, images->folder, id);
    cJSON *record = NULL;
    const int result = json_read_file(path, IMAGE_VERSION, &record, error);
    if (result != -EPROTO)
        add(images, id, record, result == 0 ? READY : FAILED);
    free(path);
    return result == -EPROTO ? result : 0;
}

int images_open(uv_loop_t *loop, const char *folder, const char *scratch, struct images **images,
                struct error *error)
{
    *images = MEM_NEW(struct images);
    **images = (struct images){loop, mem_string(folder), mem_string(scratch), {0}};
    struct strings names = {0};
    int result = file_list(folder, &names, error);
    if (result == -ENOENT)
        return 0;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (guid_is_valid(names.items[i]))
            result = load(*images, names.items[i], error);
    strings_free(&names);
    return result;
}

void images_close(struct task *task, struct images *images)
{
    LIST_EACH (image, &images->all, struct image, link)
        drop(task, image);
    free(images->scratch);
    free(images->folder);
    free(images);
}

bool images_are_busy(const struct images *images)
{
    LIST_EACH (image, &images->all, struct image, link)
        if (image->state == CREATING)
            return true;
    return false;
}

static void flush_disk(void *folder)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    syncfs(fd);
    file_close(&fd);
}

/* Its files reach the disk before its name does, so a power cut leaves it whole or absent. */
static int publish(struct task *task, const struct image *image, char *draft, struct error *error)
{
    char *record = path_join(draft, RECORD_NAME);
    char *place = path_join(image->images->folder, image->id.text);
    task_offload(task, flush_disk, draft);
    int result = json_write_file(record, image->record, error);
    if (result == 0)
        result = file_make_directories(image->images->folder, error);
    if (result == 0 && rename(draft, place) < 0)
        result = error_errno(error, "cannot make %s", place);
    free(place);
    free(record);
    return result;
}

static void run_import(struct task *task, void *argument)
{
    struct image *image = argument;
    char *draft = path_join(image->images->scratch, image->id.text);
    struct error error = {0};
    int result = import_image(task, json_text(image->record, "base"), image->uplink, draft,
                              image->record, &image->news, &error);
    if (result == 0)
        result = publish(task, image, draft, &error);
    scratch_jail_remove(task, draft, NULL);
    free(image->news);
    image->news = result == 0 ? NULL : mem_string(error.text);
    image->state = result == 0 ? READY : FAILED;
    free(draft);
}

const char *images_import(struct images *images, const char *reference, const cJSON *labels,
                          const cJSON *uplink)
{
    char *stamp = reference_stamp(reference);
    struct image *found = NULL;
    LIST_EACH (image, &images->all, struct image, link)
        if (image->state != FAILED && text_equals(json_text(image->record, "base"), reference) &&
            text_equals(json_text(image->record, "stamp"), stamp))
            found = image;
    if (!found) {
        cJSON *record = mem_require(cJSON_CreateObject());
        cJSON_AddNumberToObject(record, "version", IMAGE_VERSION);
        cJSON_AddStringToObject(record, "base", reference);
        cJSON_AddStringToObject(record, "stamp", stamp);
        json_add_time(record, "createdAt", clock_wall_ms());
        json_set_copy(record, "labels", labels);
        const struct guid id = guid_new();
        found = add(images, id.text, record, CREATING);
        uplink_set(found->uplink = uplink_new(), uplink);
        found->importer = task_group_new(images->loop);
        task_group_spawn(found->importer, run_import, found);
    }
    free(stamp);
    return found->id.text;
}

static cJSON *describe(const struct image *image)
{
    cJSON *report = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(report, "id", image->id.text);
    json_set_copy(report, "labels", json_member(image->record, "labels"));
    json_set_copy(report, "sizeInMB", json_member(image->record, "sizeInMB"));
    json_set_copy(cJSON_AddObjectToObject(report, "image"), "base",
                  json_member(image->record, "base"));
    cJSON *status = cJSON_AddObjectToObject(report, "status");
    cJSON_AddStringToObject(status, "state", state_names[image->state]);
    json_set_copy(status, "createdAt", json_member(image->record, "createdAt"));
    if (image->news)
        cJSON_AddStringToObject(status, image->state == FAILED ? "errorMessage" : "progress",
                                image->news);
    return report;
}

cJSON *images_describe(const struct images *images, const char *id)
{
    const struct image *image = find(images, id);
    return image ? describe(image) : NULL;
}

/* An import that failed has left nothing to list. */
cJSON *images_list(const struct images *images)
{
    cJSON *list = mem_require(cJSON_CreateArray());
    LIST_EACH (image, &images->all, struct image, link)
        if (image->state != FAILED || !image->importer)
            cJSON_AddItemToArray(list, describe(image));
    return list;
}

int images_environment(const struct images *images, const char *id, const cJSON **environment,
                       struct error *error)
{
    const struct image *image = find(images, id);
    if (!image || image->state != READY)
        return error_set(error, EINVAL, "no image of that id is ready: see 'easel image ls'");
    *environment = json_member(image->record, "environment");
    return 0;
}

int images_delete(struct task *task, struct images *images, const char *id, struct error *error)
{
    struct image *image = find(images, id);
    if (!image)
        return error_set(error, ENXIO, "there is no such image");
    char *place = path_join(images->folder, id);
    char *discarded = path_join(images->scratch, id);
    drop(task, image);
    const int result = scratch_jail_discard(task, place, discarded, error);
    free(discarded);
    free(place);
    return result;
}
