#include "client/settings/forms.h"

#include "client/egress/egress.h"
#include "client/settings/settings.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/net/url.h"

#include <string.h>
#include <strings.h>

static int read_text(void *field, const char *value, struct error *error)
{
    (void)error;
    free(*(char **)field);
    *(char **)field = mem_string(value);
    return 0;
}

static int read_word(void *field, const char *value, struct error *error)
{
    if (!text_is_word(value, "-_.", SETTINGS_NAME_LIMIT))
        return error_set(error, EINVAL, "'%s' may have only letters, digits, '-', '_' and '.'",
                         value);
    return read_text(field, value, error);
}

/* Azure allows brackets and any letter in a resource group's name. */
static int read_resource(void *field, const char *value, struct error *error)
{
    if (strpbrk(value, "/ ") || value[strspn(value, ".")] == '\0' ||
        !text_is_printable(value, strlen(value)))
        return error_set(error, EINVAL, "'%s' is not a name or id: give it without its path",
                         value);
    return read_text(field, value, error);
}

static int read_file(void *field, const char *value, struct error *error)
{
    if (value[0] != '/' && !text_starts_with(value, "~/"))
        return error_set(error, EINVAL, "'%s' must start with / or ~/", value);
    *(char **)field = value[0] == '/' ? mem_string(value) : path_join(places_home(), value + 2);
    return 0;
}

static void drop_final_slashes(char *text)
{
    for (size_t length = strlen(text); length > 1 && text[length - 1] == '/'; length--)
        text[length - 1] = '\0';
}

static int read_root(void *field, const char *value, struct error *error)
{
    read_text(field, value, error);
    char *root = *(char **)field;
    drop_final_slashes(root);
    if (root[0] != '/' || !root[1] || path_check(root + 1, strlen(root + 1), NULL) < 0 ||
        !text_is_printable(root, strlen(root)))
        return error_set(error, EINVAL,
                         "'%s' must be a plain absolute path below /, such as /workspace", value);
    return 0;
}

static int read_endpoint(void *field, const char *value, struct error *error)
{
    read_text(field, value, error);
    drop_final_slashes(*(char **)field);
    return url_check_endpoint(value, error);
}

static int read_address(void *field, const char *value, struct error *error)
{
    struct url url;
    const int result = url_parse_address(value, &url, error);
    url_free(&url);
    return result < 0 ? result : read_text(field, value, error);
}

static int read_egress(void *field, const char *value, struct error *error)
{
    struct egress egress;
    const int result = egress_parse(value, NULL, &egress, error);
    egress_free(&egress);
    return result < 0 ? result : read_text(field, value, error);
}

static int read_switch(void *field, const char *value, struct error *error)
{
    return units_parse_switch(value, field, error);
}

static int read_choice(bool *first, const char *value, const char *one, const char *other,
                       struct error *error)
{
    *first = strcasecmp(value, one) == 0;
    if (!*first && strcasecmp(value, other) != 0)
        return error_set(error, EINVAL, "'%s' is neither %s nor %s", value, one, other);
    return 0;
}

static int read_auto_or_off(void *field, const char *value, struct error *error)
{
    return read_choice(field, value, "auto", "off", error);
}

static int read_wake(void *field, const char *value, struct error *error)
{
    return read_choice(field, value, "access", "miss", error);
}

static int read_rate(void *field, const char *value, struct error *error)
{
    return units_parse_count(value, 0, 100000000, field, error);
}

static int read_duration(void *field, const char *value, struct error *error)
{
    const int result = units_parse_duration(value, field, error);
    if (result == 0 && *(int64_t *)field == 0)
        return error_set(error, EINVAL, "it must be longer than 0");
    return result;
}

static int read_duration_or_off(void *field, const char *value, struct error *error)
{
    *(int64_t *)field = 0;
    return strcasecmp(value, "off") == 0 ? 0 : read_duration(field, value, error);
}

static int read_words(void *field, const char *value, struct error *error)
{
    struct strings given = {0};
    strings_split(&given, value, ',');
    int result = 0;
    for (size_t i = 0; i < given.count && result == 0; i++) {
        const char *each = given.items[i];
        if (!text_is_word(each, "-_.", SETTINGS_NAME_LIMIT))
            result =
                error_set(error, EINVAL, "'%s' must be 1 to %d letters, digits, '-', '_' or '.'",
                          each, SETTINGS_NAME_LIMIT);
        else if (!strings_contain(field, each))
            strings_add(field, each);
    }
    strings_free(&given);
    return result;
}

static int read_list(void *field, const char *value, struct error *error)
{
    strings_split(field, value, ',');
    if (strings_contain(field, "") || !text_is_printable(value, strlen(value)))
        return error_set(error, EINVAL, "write one value, or several with commas between them");
    return 0;
}

static void release_text(void *field)
{
    free(*(char **)field);
    *(char **)field = NULL;
}

static void release_list(void *field)
{
    strings_free(field);
}

const struct form form_text = {read_text, release_text};
const struct form form_word = {read_word, release_text};
const struct form form_resource = {read_resource, release_text};
const struct form form_file = {read_file, release_text};
const struct form form_root = {read_root, release_text};
const struct form form_endpoint = {read_endpoint, release_text};
const struct form form_address = {read_address, release_text};
const struct form form_egress = {read_egress, release_text};
const struct form form_words = {read_words, release_list};
const struct form form_list = {read_list, release_list};
const struct form form_switch = {read_switch, NULL};
const struct form form_auto_or_off = {read_auto_or_off, NULL};
const struct form form_wake = {read_wake, NULL};
const struct form form_rate = {read_rate, NULL};
const struct form form_duration = {read_duration, NULL};
const struct form form_duration_or_off = {read_duration_or_off, NULL};
