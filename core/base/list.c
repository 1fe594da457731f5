#include "core/base/list.h"

void list_insert(struct list *list, struct list_link *next, struct list_link *link)
{
    link->next = next;
    link->previous = next ? next->previous : list->last;
    *(link->previous ? &link->previous->next : &list->first) = link;
    *(next ? &next->previous : &list->last) = link;
    list->count++;
}

void list_append(struct list *list, struct list_link *link)
{
    list_insert(list, NULL, link);
}

void list_remove(struct list *list, struct list_link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (struct list_link){0};
    list->count--;
}

struct list_link *list_shift(struct list *list)
{
    struct list_link *first = list->first;
    if (first)
        list_remove(list, first);
    return first;
}

bool list_holds(const struct list *list, const struct list_link *link)
{
    return link->previous || list->first == link;
}

void *list_holder(struct list_link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}
