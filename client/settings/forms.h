/* The forms that a setting's value can have. */
#pragma once

#include "core/base/error.h"

struct form {
    int (*read)(void *field, const char *value, struct error *error);
    void (*release)(void *field); /* may be NULL */
};

/* Into a char pointer. */
extern const struct form form_text, form_word, form_resource, form_file, form_root, form_endpoint,
    form_address, form_egress;
/* Into a struct strings: words between commas. */
extern const struct form form_words, form_list;
/* Into a bool. */
extern const struct form form_switch, form_auto_or_off, form_wake;
/* Into an int64_t. */
extern const struct form form_rate, form_duration, form_duration_or_off;
