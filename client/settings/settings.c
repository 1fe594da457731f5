#include "client/settings/settings.h"

#include "client/settings/ini.h"
#include "client/settings/keys.h"
#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>
#include <strings.h>

enum { SECTION_ENTRY_LIMIT = 1000, LEAST_CACHE_MIB = 16 };

#define CACHE_BYTES (INT64_C(2) << 30)

/* A provider's entries are gathered first, since `type` may come last and decides the others. */
struct reader {
    struct settings *settings;
    enum { IN_NOTHING, IN_PROVIDER, IN_MUX, IN_STATUS, IN_NEW, IN_MOUNT } place;
    uint32_t section_line;
    uint32_t blamed_line; /* 0: the line being read */
    struct settings_entry *entries;
    size_t entry_count;
};

static void add_entry(struct settings_entry **entries, size_t *count, struct settings_entry entry)
{
    *entries = mem_resize(*entries, *count + 1, sizeof(entry));
    (*entries)[(*count)++] = entry;
}

static void free_entries(struct settings_entry **entries, size_t *count)
{
    for (size_t i = 0; i < *count; i++) {
        free((*entries)[i].key);
        free((*entries)[i].value);
    }
    free(*entries);
    *entries = NULL;
    *count = 0;
}

static const struct settings_entry *find_entry(const struct reader *reader, const char *key)
{
    for (size_t i = 0; i < reader->entry_count; i++) {
        if (strcasecmp(reader->entries[i].key, key) == 0)
            return &reader->entries[i];
    }
    return NULL;
}

static struct provider_settings *add_provider(struct settings *settings, const char *name)
{
    settings->providers =
        mem_resize(settings->providers, settings->provider_count + 1, sizeof(*settings->providers));
    struct provider_settings *provider = &settings->providers[settings->provider_count++];
    *provider = (struct provider_settings){.name = mem_string(name)};
    return provider;
}

static int finish_provider(struct reader *reader, struct error *error)
{
    struct settings *settings = reader->settings;
    struct provider_settings *provider = &settings->providers[settings->provider_count - 1];
    const struct settings_entry *type = find_entry(reader, "type");
    reader->blamed_line = type ? type->line : reader->section_line;
    if (!type && !text_equals(provider->name, "local"))
        return error_set(error, EINVAL, "this provider needs a line 'type = ...'");
    const struct provider_type *named = NULL;
    int result = keys_parse_type(type ? type->value : provider->name, &named, error);
    if (result == 0)
        keys_start(provider, named);
    for (size_t i = 0; i < reader->entry_count && result == 0; i++) {
        const struct settings_entry *entry = &reader->entries[i];
        reader->blamed_line = entry->line;
        strings_adopt(&provider->lines, mem_format("%s=%s", entry->key, entry->value));
        result = entry == type ? 0 : keys_set(provider, entry->key, entry->value, error);
    }
    if (result < 0)
        return result;
    reader->blamed_line = reader->section_line;
    return keys_finish(provider, error);
}

static int finish_section(struct reader *reader, struct error *error)
{
    const int result = reader->place == IN_PROVIDER ? finish_provider(reader, error) : 0;
    free_entries(&reader->entries, &reader->entry_count);
    if (result == 0)
        reader->blamed_line = 0;
    return result;
}

static int start_provider(struct reader *reader, char *name, struct error *error)
{
    const size_t length = strlen(name);
    if (length > 2 && name[0] == '"' && name[length - 1] == '"') {
        name[length - 1] = '\0';
        name++;
    }
    if (!text_is_word(name, "-_.", SETTINGS_NAME_LIMIT))
        return error_set(error, EINVAL,
                         "write [provider NAME], with letters, digits, '-', '_' and '.' in NAME");
    for (size_t i = 0; i < reader->settings->provider_count; i++) {
        if (text_equals(reader->settings->providers[i].name, name))
            return error_set(error, EINVAL, "there is a provider '%s' already: rename one", name);
    }
    if (reader->settings->provider_count == SETTINGS_PROVIDER_LIMIT)
        return error_set(error, EINVAL, "at most %d providers are allowed",
                         SETTINGS_PROVIDER_LIMIT);
    add_provider(reader->settings, name);
    reader->place = IN_PROVIDER;
    return 0;
}

static int on_section(void *context, char *title, uint32_t line, struct error *error)
{
    struct reader *reader = context;
    const int result = finish_section(reader, error);
    if (result < 0)
        return result;
    reader->section_line = line;
    reader->place = strcasecmp(title, "mount") == 0 ? IN_MOUNT : IN_NEW;
    if (reader->place == IN_MOUNT || strcasecmp(title, "new") == 0)
        return 0;
    reader->place = strcasecmp(title, "status") == 0 ? IN_STATUS : IN_MUX;
    if (reader->place == IN_STATUS || strcasecmp(title, "mux") == 0)
        return 0;
    const size_t first_word = strcspn(title, " \t");
    if (first_word == strlen("provider") && strncasecmp(title, "provider", first_word) == 0)
        return start_provider(reader, text_trim(title + first_word), error);
    return error_set(
        error, EINVAL,
        "there is no section [%s]: use [provider NAME], [new], [mount], [mux] or [status]", title);
}

static void keep_first_fault(const struct settings *settings, uint32_t line, struct error *fault,
                             struct error *kept)
{
    if (kept->code)
        return;
    settings_blame(settings, line, fault->code, fault);
    *kept = *fault;
}

static void add_rule(struct settings *settings, const char *key, const char *value, uint32_t line)
{
    struct error fault;
    if (rules_parse(&settings->rules, key, value, &fault) < 0)
        keep_first_fault(settings, line, &fault, &settings->rules_fault);
}

static int set_mount_key(struct settings *settings, const char *key, const char *value,
                         struct error *error)
{
    if (strcasecmp(key, "cache") != 0)
        return error_set(error, EINVAL, "[mount] has no key '%s', only 'cache'", key);
    const int result = units_parse_size(value, &settings->cache_bytes, error);
    if (result == 0 && settings->cache_bytes < LEAST_CACHE_MIB << 20)
        return error_set(error, EINVAL, "a cache of '%s' is too small: write %dM or more", value,
                         LEAST_CACHE_MIB);
    return result;
}

static int on_entry(void *context, const char *key, const char *value, uint32_t line,
                    struct error *error)
{
    struct reader *reader = context;
    if (reader->place == IN_NOTHING)
        return error_set(error, EINVAL, "'%s' must come after a line [provider NAME] or [mux]",
                         key);
    if (reader->place == IN_STATUS) {
        add_rule(reader->settings, key, value, line);
        return 0;
    }
    const struct settings_entry *earlier = find_entry(reader, key);
    if (earlier)
        return error_set(error, EINVAL, "'%s' is set on line %u too: remove one", key,
                         earlier->line);
    if (reader->entry_count + reader->settings->mux_count + reader->settings->defaults_count >=
        SECTION_ENTRY_LIMIT)
        return error_set(error, EINVAL, "a section may have %d settings", SECTION_ENTRY_LIMIT);
    const struct settings_entry entry = {mem_string(key), mem_string(value), line};
    if (reader->place == IN_MUX)
        add_entry(&reader->settings->mux, &reader->settings->mux_count, entry);
    else if (reader->place == IN_NEW)
        add_entry(&reader->settings->defaults, &reader->settings->defaults_count, entry);
    else
        add_entry(&reader->entries, &reader->entry_count, entry);
    struct error fault;
    if (reader->place == IN_MOUNT && set_mount_key(reader->settings, key, value, &fault) < 0)
        keep_first_fault(reader->settings, line, &fault, &reader->settings->mount_fault);
    return 0;
}

/* A fault in another program's settings must not keep the user from the other providers. */
static void add_implied(struct settings *settings, const struct provider_type *type)
{
    struct error error;
    bool is_set_up = true;
    int result = type->implied.is_set_up ? type->implied.is_set_up(&is_set_up, &error) : 0;
    if (result == 0 && is_set_up) {
        struct provider_settings *provider = add_provider(settings, type->implied.name);
        keys_start(provider, type);
        if ((result = keys_finish(provider, &error)) < 0)
            keys_free(&settings->providers[--settings->provider_count]);
    }
    if (result < 0 && !settings->remark)
        settings->remark = mem_format("%s is left out: %s", type->implied.source, error.text);
}

static void add_implied_providers(struct settings *settings)
{
    for (size_t i = 0; provider_types[i]; i++) {
        if (provider_types[i]->implied.name)
            add_implied(settings, provider_types[i]);
    }
}

static bool has_type(const struct settings *settings, const struct provider_type *type)
{
    for (size_t i = 0; i < settings->provider_count; i++) {
        if (settings->providers[i].type == type)
            return true;
    }
    return false;
}

static void note_hidden(struct settings *settings)
{
    for (size_t i = 0; provider_types[i] && !settings->hidden; i++) {
        const struct implied_provider *implied = &provider_types[i]->implied;
        if (implied->has_sandboxes && !has_type(settings, provider_types[i]) &&
            implied->has_sandboxes())
            settings->hidden = mem_format(
                "your %s sandboxes are hidden, since %s names other providers: add a line "
                "[provider %s] to it",
                implied->name, settings->path, implied->name);
    }
}

int settings_parse(const char *path, const char *text, size_t length, struct settings **settings,
                   struct error *error)
{
    struct reader reader = {.settings = MEM_NEW(struct settings)};
    reader.settings->path = mem_string(path);
    reader.settings->cache_bytes = CACHE_BYTES;
    const struct ini_visitor visitor = {on_section, on_entry, &reader};
    uint32_t line = 0;
    int result = ini_read(text, length, &visitor, &line, error);
    if (result == 0)
        result = finish_section(&reader, error);
    if (result < 0)
        settings_blame(reader.settings, reader.blamed_line ? reader.blamed_line : line, result,
                       error);
    else if (reader.settings->provider_count == 0)
        add_implied_providers(reader.settings);
    else
        note_hidden(reader.settings);
    free_entries(&reader.entries, &reader.entry_count);
    if (result < 0)
        settings_free(reader.settings);
    else
        *settings = reader.settings;
    return result;
}

int settings_load(struct settings **settings, struct error *error)
{
    char *path = places_path(PLACE_CONFIG, "config");
    struct buf text = {0};
    int result = file_read(path, INI_FILE_LIMIT, &text, error);
    if (result == 0 || result == -ENOENT)
        result = settings_parse(path, buf_text(&text), text.length, settings, error);
    buf_free(&text);
    free(path);
    return result;
}

void settings_free(struct settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->provider_count; i++)
        keys_free(&settings->providers[i]);
    free_entries(&settings->mux, &settings->mux_count);
    free_entries(&settings->defaults, &settings->defaults_count);
    rules_free(&settings->rules);
    free(settings->providers);
    free(settings->remark);
    free(settings->hidden);
    free(settings->path);
    free(settings);
}

int settings_blame(const struct settings *settings, uint32_t line, int code, struct error *error)
{
    return error_prefix(error, code, "%s, line %u", settings->path, line);
}
