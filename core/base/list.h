/* A doubly linked list whose links lie inside its items. Zeroed lists and links are ready. */
#pragma once

#include "core/base/mem.h"

#include <stdbool.h>

struct list_link {
    struct list_link *previous;
    struct list_link *next;
};

struct list {
    struct list_link *first;
    struct list_link *last;
    size_t count;
};

/* The item that holds `link`; NULL stays NULL. */
#define LIST_ITEM(link, type, member) ((type *)list_holder(link, offsetof(type, member)))

/* Declares `item` and visits each in turn. The body may remove `item`, but no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declared name */
#define LIST_EACH(item, list, type, member)                                                        \
    for (type *item = LIST_ITEM((list)->first, type, member), *item##_next = NULL;                 \
         item && (item##_next = LIST_ITEM(item->member.next, type, member), true);                 \
         item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

void list_append(struct list *list, struct list_link *link);
/* Puts `link` before `next`, or last if that is NULL. */
void list_insert(struct list *list, struct list_link *next, struct list_link *link);
void list_remove(struct list *list, struct list_link *link);
/* Removes the first link and returns it; NULL if there is none. */
struct list_link *list_shift(struct list *list);
/* For a link that is in this list or in none. */
bool list_holds(const struct list *list, const struct list_link *link);
void *list_holder(struct list_link *link, size_t offset);
