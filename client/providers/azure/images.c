#include "client/providers/azure/images.h"

#include "client/providers/azure/pages.h"
#include "client/providers/azure/settings.h"
#include "client/rest/call.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    REFERENCE_LIMIT = 1000,
    LABEL_SIZE = 64,
    IMPORT_MS = 30 * 60 * 1000,
    FIRST_POLL_MS = 100,
    LONGEST_POLL_MS = 3000,
};

/* The best of the group's images that the user may mean. */
struct search {
    const char *wanted;
    cJSON *found;
};

static bool is_reference(const char *image)
{
    return strpbrk(image, ":/@") != NULL;
}

static bool is_guid(const char *image)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < sizeof(shape); i++) {
        if (shape[i] == 'x' ? !isxdigit((uint8_t)image[i]) : image[i] != shape[i])
            return false;
    }
    return true;
}

int images_check(const char *image, struct error *error)
{
    if (!text_is_word(image, "-_.:/@", REFERENCE_LIMIT) || strstr(image, "//"))
        return error_set(error, EINVAL,
                         "'%.200s' is not an image: give a name such as ubuntu, an id, or a "
                         "reference such as docker.io/library/debian:12",
                         image);
    return 0;
}

static bool has_state(const cJSON *image, const char *state)
{
    return json_says(json_get(image, "status"), "state", state) ||
           json_says(image, "status", state);
}

static bool is_meant(const cJSON *image, const char *wanted)
{
    return text_equals(json_text(image, "name"), wanted) ||
           text_equals(json_text(json_get(image, "labels"), "name"), wanted) ||
           (is_reference(wanted) &&
            text_equals(json_text(json_get(image, "image"), "base"), wanted));
}

/* One that is ready, and of those the newest. */
static bool is_better(const cJSON *image, const cJSON *than)
{
    if (has_state(image, "Ready") != has_state(than, "Ready"))
        return has_state(image, "Ready");
    return json_time(json_get(image, "status"), "createdAt") >
           json_time(json_get(than, "status"), "createdAt");
}

static int consider(void *context, cJSON *image, struct error *error)
{
    (void)error;
    struct search *search = context;
    const bool is_worth_importing_again =
        is_reference(search->wanted) && has_state(image, "Failed");
    if (report_is_id(json_text(image, "id")) && is_meant(image, search->wanted) &&
        !is_worth_importing_again && (!search->found || is_better(image, search->found))) {
        cJSON_Delete(search->found);
        search->found = cJSON_Duplicate(image, true);
    }
    return 0;
}

static int search_group(struct task *task, struct provider *provider, struct search *search,
                        struct error *error)
{
    struct pages pages = {.path = "/diskimages", .item = consider, .context = search};
    return pages_read(task, provider, &pages, error);
}

static int get(struct task *task, struct provider *provider, const char *folder, const char *name,
               cJSON **image, struct error *error)
{
    char *path = mem_format("/diskimages%s/%s", folder, name);
    struct call call = {.method = "GET", .path = path, .repeatable = true, .wants_json = true};
    const int result = call_send(task, provider, &call, error);
    cJSON_Delete(*image);
    *image = call.reply;
    free(path);
    return result;
}

static bool is_in_catalogue(struct task *task, struct provider *provider, const char *name)
{
    cJSON *image = NULL;
    const bool is_there = get(task, provider, "/public", name, &image, NULL) == 0;
    cJSON_Delete(image);
    return is_there;
}

/* The old dialect has two routes for this, the first of which is being given up. */
static int send_import(struct task *task, struct provider *provider, bool as_base,
                       struct search *search, struct error *error)
{
    const bool is_old = azure_is_old_dialect(provider);
    char label[LABEL_SIZE];
    text_shorten(label, sizeof(label), search->wanted);
    cJSON *body = cJSON_CreateObject();
    cJSON *source = cJSON_AddObjectToObject(body, as_base ? "image" : "source");
    if (!as_base)
        cJSON_AddStringToObject(source, "kind", "registry");
    cJSON_AddStringToObject(source, as_base ? "base" : "imageUrl", search->wanted);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "labels"), "name", label);
    struct call call = {.method = is_old ? "PUT" : "POST",
                        .path = is_old && !as_base ? "/diskimages/v2" : "/diskimages",
                        .json = body,
                        .wants_json = true,
                        .extra_ms = IMPORT_MS};
    const int result = call_send(task, provider, &call, error);
    search->found = call.reply;
    cJSON_Delete(body);
    return result;
}

static int import(struct task *task, struct provider *provider, struct search *search,
                  struct error *error)
{
    const bool is_old = azure_is_old_dialect(provider);
    client_notice(provider_client(provider), "importing %s into the group, which can take minutes",
                  search->wanted);
    struct error cause = {0};
    int result = send_import(task, provider, is_old, search, &cause);
    if (result < 0 && is_old && cause.kind == ERROR_NO_ROUTE)
        result = send_import(task, provider, false, search, &cause);
    if (result == SANDBOX_UNSURE && search_group(task, provider, search, NULL) == 0 &&
        search->found)
        return 0;
    return result < 0 ? error_from(error, &cause) : 0;
}

static int await_ready(struct task *task, struct provider *provider, const char *id, cJSON **image,
                       struct error *error)
{
    const int64_t deadline = clock_ms() + IMPORT_MS;
    int result = 0;
    for (int64_t pause = FIRST_POLL_MS;
         result == 0 && json_get(*image, "status") && !has_state(*image, "Ready");
         pause = SMALLER(pause * 2, LONGEST_POLL_MS)) {
        const char *why = json_text(json_get(*image, "status"), "errorMessage");
        if (has_state(*image, "Failed"))
            return error_set(error, EIO, "the service could not import it: %.400s",
                             why ? why : "it gives no reason");
        if (clock_ms() >= deadline)
            return error_set(error, ETIMEDOUT, "it is not ready after %d minutes: try again",
                             IMPORT_MS / 60000);
        if (task_sleep(task, pause) < 0)
            return error_set(error, ECANCELED, "interrupted; the import goes on");
        result = get(task, provider, "", id, image, error);
    }
    return result;
}

/* A caller who may not list the group's images can still use the catalogue. */
static int find(struct task *task, struct provider *provider, struct search *search,
                struct error *error)
{
    const int result = search_group(task, provider, search, error);
    if (!is_reference(search->wanted)) {
        if (search->found && is_in_catalogue(task, provider, search->wanted)) {
            cJSON_Delete(search->found);
            search->found = NULL;
        }
        return result == SANDBOX_NO_ENTRY || !sandbox_is_trouble(result) ? 0 : result;
    }
    if (result == 0 && search->found)
        client_notice(provider_client(provider), "using the group's earlier import of %s",
                      search->wanted);
    return result < 0 || search->found ? result : import(task, provider, search, error);
}

int images_prepare(struct task *task, struct provider *provider, struct order *order,
                   struct error *error)
{
    struct search search = {.wanted = order->plan->image};
    if (is_guid(search.wanted)) {
        order->image = mem_string(search.wanted);
        return 0;
    }
    int result = find(task, provider, &search, error);
    order->image = mem_string(json_text(search.found, "id"));
    if (result == 0 && search.found && !report_is_id(order->image))
        result = error_set(error, EPROTO, "the service described an image without a usable id");
    if (result == 0 && search.found)
        result = await_ready(task, provider, order->image, &search.found, error);
    cJSON_Delete(search.found);
    return result < 0 ? error_prefix(error, result, "image %s", search.wanted) : 0;
}
