#include "local/image/reference.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "local/egress/destination.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define REGISTRY "docker://"

static const struct transport {
    const char *prefix;
    const char *index; /* what is rewritten when the path's content changes; NULL without a path */
} transports[] = {
    {"oci:", "index.json"},        {"dir:", "manifest.json"}, {"oci-archive:", ""},
    {"docker-archive:", ""},       {REGISTRY, NULL},          {"docker-daemon:", NULL},
    {"containers-storage:", NULL},
};

static const struct transport *transport_of(const char *reference)
{
    for (size_t i = 0; i < COUNT_OF(transports); i++)
        if (text_starts_with(reference, transports[i].prefix))
            return &transports[i];
    return NULL;
}

int reference_check(const char *reference, struct error *error)
{
    if (!reference || !*reference || !text_is_printable(reference, strlen(reference)))
        return error_set(error, EINVAL, "name an image, such as debian:12 or oci:/PATH:TAG");
    const struct transport *transport = transport_of(reference);
    if (transport && transport->index && reference[strlen(transport->prefix)] != '/')
        return error_set(error, EINVAL, "the path in '%s' must be absolute", reference);
    return 0;
}

char *reference_for_skopeo(const char *reference)
{
    return mem_format("%s%s", transport_of(reference) ? "" : REGISTRY, reference);
}

bool reference_is_on_loopback(const char *reference)
{
    const char *start = reference + (text_starts_with(reference, REGISTRY) ? strlen(REGISTRY) : 0);
    const size_t length = strcspn(start, "/");
    struct destination registry;
    struct in_addr address;
    if (!start[length] || !destination_parse(start, length, true, &registry))
        return false;
    if (inet_pton(AF_INET, registry.host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return text_equals(registry.host, "localhost") || text_equals(registry.host, "::1");
}

char *reference_stamp(const char *reference)
{
    const struct transport *transport = transport_of(reference);
    if (!transport || !transport->index)
        return mem_string("");
    const char *start = reference + strlen(transport->prefix);
    char *named = mem_copy(start, strcspn(start, ":"));
    char *path = path_join(named, transport->index);
    struct stat status = {0};
    stat(path, &status);
    free(path);
    free(named);
    return mem_format("%" PRId64 " %" PRId64 ".%09ld", (int64_t)status.st_size,
                      (int64_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}
