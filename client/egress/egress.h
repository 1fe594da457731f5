/* What the user declares that a sandbox may reach, and which keys the service adds on the way. */
#pragma once

#include "client/base/json.h"
#include "core/base/strings.h"

enum { EGRESS_HOST_LIMIT = 1000 };

struct injection {
    char *secret;
    const char *part; /* of the secret */
    char *host;
    char *header;
    char *format;
    char *variable; /* holds the placeholder in the sandbox; may be NULL */
    const char *placeholder;
};

struct egress {
    bool declared;
    bool open;            /* `allow` */
    struct strings hosts; /* in lower case, the injections' among them */
    struct injection *injections;
    size_t injection_count;
};

/*
 * `text` is allow, deny or a list of hosts. Either it or `injections` may be NULL; injections alone
 * mean allow. Free `egress` whatever the result.
 */
int egress_parse(const char *text, const struct strings *injections, struct egress *egress,
                 struct error *error);
void egress_free(struct egress *egress);
int egress_check_secret_name(const char *name, struct error *error);
/* Fails for a reported policy with a field that no specification has, and says how to accept it. */
int egress_refuse_field(const char *name, struct error *error);
/* Adds each of the sandbox's variables to an object: `assignments`, and the placeholders. */
void egress_add_variables(const struct egress *egress, const struct strings *assignments,
                          cJSON *variables);
