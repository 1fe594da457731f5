#include "client/sandbox/images.h"

#include "client/sandbox/kind.h"
#include "core/base/text.h"

int images_list(struct task *task, struct provider *provider, cJSON *list, struct error *error)
{
    const int result = provider_require(provider, PROVIDER_IMAGES, error);
    return result < 0 ? result : provider_kind(provider)->images->list(task, provider, list, error);
}

/* A file that was imported twice gives two of one name, and one in use does not save the other. */
int images_remove(struct task *task, struct provider *provider, const char *name,
                  struct error *error)
{
    const struct kind_images *kind = provider_kind(provider)->images;
    cJSON *list = mem_require(cJSON_CreateArray());
    int result = images_list(task, provider, list, error);
    char *reference = result == 0 && name ? kind->spell_out(name) : NULL;
    bool is_found = !name;
    for (const cJSON *image = result == 0 ? list->child : NULL; image; image = image->next) {
        const char *user =
            cJSON_GetStringValue(cJSON_GetArrayItem(json_get(image, "sandboxes"), 0));
        if (name ? !text_equals(json_text(image, "image"), reference) &&
                       !text_equals(json_text(image, "id"), name)
                 : user != NULL)
            continue;
        is_found = true;
        const int removed =
            user ? error_set(error, EBUSY, "the sandbox %s uses %s: remove that first", user, name)
                 : kind->remove(task, provider, json_text(image, "id"), error);
        result = removed < 0 ? removed : result;
    }
    free(reference);
    cJSON_Delete(list);
    if (result == 0 && !is_found)
        return error_set(error, ENOENT, "there is no image '%s': see 'easel image ls'", name);
    return result;
}
