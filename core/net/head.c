#include "core/net/head.h"

#include <ctype.h>
#include <strings.h>

void head_free(struct head *head)
{
    free(head->target);
    strings_free(&head->names);
    strings_free(&head->values);
    *head = (struct head){0};
}

const char *head_get(const struct head *head, const char *name)
{
    for (size_t i = 0; i < head->names.count; i++)
        if (strcasecmp(head->names.items[i], name) == 0)
            return head->values.items[i];
    return NULL;
}

void head_add(struct head *head, const char *name, const char *value)
{
    strings_add(&head->names, name);
    strings_add(&head->values, value);
}

void head_remove(struct head *head, const char *name)
{
    struct strings names = head->names;
    struct strings values = head->values;
    head->names = head->values = (struct strings){0};
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], name) != 0)
            head_add(head, names.items[i], values.items[i]);
    strings_free(&names);
    strings_free(&values);
}

bool head_is_value(const char *value, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)value[i]) && value[i] != '\t')
            return false;
    return true;
}
