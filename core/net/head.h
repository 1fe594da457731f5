/* The part of an HTTP/1 message that comes before its body. */
#pragma once

#include "core/base/strings.h"

#include <stdbool.h>
#include <stdint.h>

struct head {
    const char *method;
    char *target;
    uint32_t status;
    uint32_t minor_version;
    struct strings names;
    struct strings values;
    bool is_chunked;
    bool has_body;
    bool wants_upgrade;
    bool keeps_alive;
};

void head_free(struct head *head);
/* The first value of that name, or NULL. */
const char *head_get(const struct head *head, const char *name);
void head_add(struct head *head, const char *name, const char *value);
void head_remove(struct head *head, const char *name);
/* Whether `length` bytes of `value` can stand in a header. */
bool head_is_value(const char *value, size_t length);
