#include "client/egress/egress.h"

#include "client/egress/presets.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { HOST_NAME_LIMIT = 253, HEADER_NAME_LIMIT = 256 };

int egress_check_secret_name(const char *name, struct error *error)
{
    if (strlen(name) < 3 || !text_is_word(name, "-", 64))
        return error_set(error, EINVAL, "a secret's name is 3 to 64 letters, digits or '-'");
    return 0;
}

/* Lowers the case of `host` in place. */
static int add_host(struct egress *egress, char *host, bool may_be_wild, struct error *error)
{
    const char *name = may_be_wild && text_starts_with(host, "*.") ? host + 2 : host;
    if (!text_is_word(name, "-._", HOST_NAME_LIMIT) || strstr(name, ".."))
        return error_set(error, EINVAL, "'%s' is not a host name such as api.example.com%s", host,
                         may_be_wild ? " or *.example.com; or write allow or deny" : "");
    if (egress->hosts.count == EGRESS_HOST_LIMIT)
        return error_set(error, EINVAL, "at most %d hosts can be declared", EGRESS_HOST_LIMIT);
    for (char *at = host; *at; at++)
        *at = (char)tolower(*at);
    if (!strings_contain(&egress->hosts, host))
        strings_add(&egress->hosts, host);
    return 0;
}

static int add_hosts(struct egress *egress, const char *list, struct error *error)
{
    struct strings given = {0};
    strings_split(&given, list, ',');
    int result = 0;
    for (size_t i = 0; i < given.count && result == 0; i++) {
        char *host = given.items[i];
        if (!*host)
            result = error_set(error, EINVAL, "a host is empty: write HOST,HOST, allow or deny");
        else if (strcasecmp(host, "allow") == 0 || strcasecmp(host, "deny") == 0)
            result = error_set(error, EINVAL, "'%s' stands alone, not in a list of hosts", host);
        else
            result = add_host(egress, host, true, error);
    }
    strings_free(&given);
    return result;
}

static char *variable_for(const char *secret)
{
    char *variable = mem_copy(secret, strlen(secret));
    for (char *at = variable; *at; at++)
        *at = *at == '-' ? '_' : (char)toupper(*at);
    return variable;
}

static int check_injection(struct egress *egress, struct injection *injection, struct error *error)
{
    int result = egress_check_secret_name(injection->secret, error);
    if (result == 0)
        result = add_host(egress, injection->host, false, error);
    if (result < 0)
        return result;
    if (!text_is_word(injection->header, "-_", HEADER_NAME_LIMIT))
        return error_set(error, EINVAL, "a header's name has letters, digits, '-' and '_'");
    if (!strstr(injection->format, "{value}") ||
        !text_is_printable(injection->format, strlen(injection->format)))
        return error_set(error, EINVAL, "FORMAT is one line with {value} in it");
    for (const struct injection *other = egress->injections; other < injection; other++) {
        if (text_equals(other->host, injection->host) &&
            strcasecmp(other->header, injection->header) == 0)
            return error_set(error, EINVAL, "%s is injected twice for %s: leave one out",
                             injection->header, injection->host);
    }
    return 0;
}

/* Takes over the injection's texts. */
static int append(struct egress *egress, struct injection injection, struct error *error)
{
    egress->injections =
        mem_resize(egress->injections, egress->injection_count + 1, sizeof injection);
    egress->injections[egress->injection_count] = injection;
    return check_injection(egress, &egress->injections[egress->injection_count++], error);
}

static int add_preset(struct egress *egress, const struct preset *preset, struct error *error)
{
    int result = 0;
    for (; preset && result == 0; preset = presets_next(preset->name, preset)) {
        const struct injection injection = {
            .secret = mem_string(preset->name),
            .part = preset->part,
            .host = mem_string(preset->host),
            .header = mem_string(preset->header),
            .format = mem_string(preset->format),
            .variable = mem_string(preset->variable),
            .placeholder = preset->placeholder,
        };
        result = append(egress, injection, error);
    }
    return result;
}

/* No error quotes the whole of `spec`: a user may have put the value in it. */
static int add_spelled_out(struct egress *egress, const char *spec, struct error *error)
{
    char *copy = mem_string(spec);
    char *rest = copy;
    const char *secret = strsep(&rest, ":");
    const char *host = strsep(&rest, ":");
    const char *header = strsep(&rest, ":");
    int result = 0;
    if (secret && host && header) {
        const struct injection injection = {
            .secret = mem_string(secret),
            .part = PRESETS_PLAIN_PART,
            .host = mem_string(host),
            .header = mem_string(header),
            .format = mem_string(rest ? rest : "{value}"),
            .variable = variable_for(secret),
            .placeholder = PRESETS_PLACEHOLDER,
        };
        result = append(egress, injection, error);
    } else {
        result = error_set(error, EINVAL, "write SECRET:HOST:HEADER[:FORMAT], " PRESETS_NAMES);
    }
    free(copy);
    return result;
}

static int add_injection(struct egress *egress, const char *spec, struct error *error)
{
    const struct preset *preset = presets_next(spec, NULL);
    const int result =
        preset ? add_preset(egress, preset, error) : add_spelled_out(egress, spec, error);
    return result < 0 ? error_prefix(error, result, "--inject") : 0;
}

int egress_parse(const char *text, const struct strings *injections, struct egress *egress,
                 struct error *error)
{
    const size_t count = injections ? injections->count : 0;
    *egress = (struct egress){
        .declared = text || count > 0,
        .open = !text || strcasecmp(text, "allow") == 0,
    };
    const bool is_list = text && !egress->open && strcasecmp(text, "deny") != 0;
    int result = is_list ? add_hosts(egress, text, error) : 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = add_injection(egress, injections->items[i], error);
    return result;
}

void egress_free(struct egress *egress)
{
    for (size_t i = 0; i < egress->injection_count; i++) {
        free(egress->injections[i].secret);
        free(egress->injections[i].host);
        free(egress->injections[i].header);
        free(egress->injections[i].format);
        free(egress->injections[i].variable);
    }
    free(egress->injections);
    strings_free(&egress->hosts);
    *egress = (struct egress){0};
}

int egress_refuse_field(const char *name, struct error *error)
{
    error_format(
        error, EPERM,
        "it has a field that easel cannot judge. If that is harmless, add 'egress_accept = %.128s'",
        name);
    return error_mark(error, -EPERM, ERROR_UNKNOWN_PART);
}
