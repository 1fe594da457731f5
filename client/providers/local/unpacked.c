#include "client/providers/local/unpacked.h"

#include "client/providers/azure/pages.h"
#include "client/providers/local/uplink.h"
#include "client/rest/call.h"
#include "core/base/places.h"
#include "core/base/text.h"

#include <string.h>
#include <unistd.h>

enum { REFERENCE_LIMIT = 4096, POLL_MS = 100, REMOVAL_TIMEOUT_MS = 600000 };

#define MACHINE_IMAGE "ubuntu"

static const char *const forms_with_path[] = {"oci:", "oci-archive:", "docker-archive:", "dir:"};

int unpacked_check(const char *image, struct error *error)
{
    if (!*image || strlen(image) > REFERENCE_LIMIT || !text_is_printable(image, strlen(image)))
        return error_set(error, EINVAL, "--image takes a reference such as debian:12");
    if (*image == '/' || *image == '.')
        return error_set(error, EINVAL,
                         "--image: say what kind of file that is, as in docker-archive:FILE, "
                         "oci-archive:FILE or oci:DIR:TAG");
    return 0;
}

/* The host works in another directory. */
static char *make_absolute(const char *image)
{
    for (size_t i = 0; i < COUNT_OF(forms_with_path); i++) {
        if (!text_starts_with(image, forms_with_path[i]))
            continue;
        const char *path = image + strlen(forms_with_path[i]);
        if (text_starts_with(path, "~/"))
            return mem_format("%s%s%s", forms_with_path[i], places_home(), path + 1);
        char *here = *path == '/' ? NULL : getcwd(NULL, 0);
        path += here && text_starts_with(path, "./") ? strlen("./") : 0;
        char *whole =
            mem_format("%s%s%s%s", forms_with_path[i], here ? here : "", here ? "/" : "", path);
        free(here);
        return whole;
    }
    return mem_string(image);
}

static int start_import(struct task *task, struct provider *provider, const char *image,
                        cJSON **reply, struct error *error)
{
    char *reference = make_absolute(image);
    cJSON *body = uplink_add(mem_require(cJSON_CreateObject()), provider);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "image"), "base", reference);
    struct call call = {.method = "PUT",
                        .path = "/diskimages",
                        .json = body,
                        .wants_json = true,
                        .repeatable = true};
    const int result = call_send(task, provider, &call, error);
    *reply = call.reply;
    cJSON_Delete(body);
    free(reference);
    return result;
}

static int await_ready(struct task *task, struct provider *provider, const struct order *order,
                       cJSON **image, struct error *error)
{
    char *path = mem_format("/diskimages/%s", order->image);
    int result = 0;
    while (result == 0 && json_says(json_get(*image, "status"), "state", "Creating")) {
        const char *doing = json_text(json_get(*image, "status"), "progress");
        if (doing && order->plan->progressed)
            order->plan->progressed(order->plan->context, doing);
        struct call call = {.method = "GET", .path = path, .wants_json = true, .repeatable = true};
        result = task_sleep(task, POLL_MS) < 0
                     ? error_set(error, ECANCELED, "interrupted; the import goes on")
                     : call_send(task, provider, &call, error);
        cJSON_Delete(*image);
        *image = call.reply;
    }
    free(path);
    const char *why = json_text(json_get(*image, "status"), "errorMessage");
    return result == 0 && why ? error_set(error, EIO, "%s", why) : result;
}

int unpacked_prepare(struct task *task, struct provider *provider, struct order *order,
                     struct error *error)
{
    const char *wanted = order->plan->image;
    if (text_equals(wanted, MACHINE_IMAGE))
        return 0;
    if (!strpbrk(wanted, ":/@"))
        return error_set(error, ENOTSUP,
                         "the local provider has no catalogue: give --image a tag, as in %s:latest",
                         wanted);
    cJSON *image = NULL;
    int result = start_import(task, provider, wanted, &image, error);
    if (result == 0 && !report_is_id(json_text(image, "id")))
        result = error_set(error, EPROTO, "easel-local gave it no id");
    if (result == 0) {
        order->image = mem_string(json_text(image, "id"));
        if (json_says(json_get(image, "status"), "state", "Creating"))
            client_notice(provider_client(provider), "fetching and unpacking %s, once", wanted);
        result = await_ready(task, provider, order, &image, error);
    }
    cJSON_Delete(image);
    return result < 0 ? error_prefix(error, result, "image %.200s", wanted) : 0;
}

static int add_listed(void *list, cJSON *item, struct error *error)
{
    (void)error;
    if (!report_is_id(json_text(item, "id")))
        return 0;
    const char *reference = json_text(json_get(item, "image"), "base");
    cJSON *entry = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(entry, "image", reference ? reference : "");
    cJSON_AddStringToObject(entry, "id", json_text(item, "id"));
    cJSON_AddNumberToObject(entry, "mebibytes", (double)json_integer(item, "sizeInMB", 0));
    json_set(entry, "sandboxes", json_take(item, "sandboxes"));
    cJSON_AddItemToArray(list, entry);
    return 0;
}

static int list(struct task *task, struct provider *provider, cJSON *images, struct error *error)
{
    struct pages pages = {.path = "/diskimages", .item = add_listed, .context = images};
    return pages_read(task, provider, &pages, error);
}

static int remove_image(struct task *task, struct provider *provider, const char *id,
                        struct error *error)
{
    char *path = mem_format("/diskimages/%s", id);
    struct call call = {.method = "DELETE", .path = path, .extra_ms = REMOVAL_TIMEOUT_MS};
    const int result = call_send(task, provider, &call, error);
    cJSON_Delete(call.reply);
    free(path);
    return result;
}

const struct kind_images unpacked_images = {list, make_absolute, remove_image};
