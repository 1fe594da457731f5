#include "local/api/resources.h"

#include "local/egress/secrets.h"
#include "local/image/reference.h"

static int answer(const struct call *call, cJSON *document)
{
    request_answer_json(call->request, STATUS_OK, document);
    return 0;
}

static int conclude(const struct call *call, int result)
{
    if (result == 0)
        request_answer_empty(call->request, STATUS_NO_CONTENT);
    return result;
}

int resources_list_secrets(struct task *task, const struct call *call, struct error *error)
{
    (void)task, (void)error;
    return answer(call, secrets_list(store_folders(call->store)->secrets));
}

int resources_put_secret(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    const int result = secrets_put(store_folders(call->store)->secrets, call->id,
                                   json_member(call->body, "values"), error);
    if (result < 0)
        return result;
    cJSON *secret = cJSON_CreateObject();
    cJSON_AddStringToObject(secret, "id", call->id);
    return answer(call, secret);
}

int resources_delete_secret(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    return conclude(call, secrets_delete(store_folders(call->store)->secrets, call->id, error));
}

int resources_list_images(struct task *task, const struct call *call, struct error *error)
{
    (void)task, (void)error;
    cJSON *list = images_list(store_images(call->store));
    for (cJSON *image = list->child; image; image = image->next)
        cJSON_AddItemToObject(image, "sandboxes",
                              store_users_of(call->store, json_text(image, "id")));
    return answer(call, list);
}

int resources_import_image(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    const char *reference = json_text(json_member(call->body, "image"), "base");
    if (!reference)
        reference = json_text(json_member(call->body, "source"), "imageUrl");
    const int result = reference_check(reference, error);
    if (result < 0)
        return result;
    struct images *images = store_images(call->store);
    const char *id = images_import(images, reference, json_member(call->body, "labels"),
                                   json_member(call->body, "uplink"));
    return answer(call, images_describe(images, id));
}

int resources_get_image(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    cJSON *image = images_describe(store_images(call->store), call->id);
    return image ? answer(call, image) : error_set(error, ENXIO, "there is no such image");
}

int resources_delete_image(struct task *task, const struct call *call, struct error *error)
{
    return conclude(call, store_delete_image(task, call->store, call->id, error));
}

int resources_list_snapshots(struct task *task, const struct call *call, struct error *error)
{
    (void)task, (void)error;
    return answer(call, snapshots_list(store_snapshots(call->store)));
}

int resources_take_snapshot(struct task *task, const struct call *call, struct error *error)
{
    cJSON *report = NULL;
    const int result = snapshots_take(task, store_snapshots(call->store), call->sandbox,
                                      json_member(call->body, "labels"), &report, error);
    return result < 0 ? result : answer(call, report);
}

int resources_delete_snapshot(struct task *task, const struct call *call, struct error *error)
{
    return conclude(call, snapshots_delete(task, store_snapshots(call->store), call->id, error));
}
