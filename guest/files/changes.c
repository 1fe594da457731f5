#include "guest/files/changes.h"

#include "core/base/path.h"
#include "core/base/strings.h"
#include "core/files/messages.h"
#include "guest/files/look.h"

/* A few saved files are likely to be opened next. In a crowd of changes they are not. */
enum { BODY_MAX = 16 * 1024, CHANGES_WITH_BODIES = 16 };

static void free_change(void *value)
{
    struct change *change = value;
    free(change->path);
    free(change->moved_from);
    free(change);
}

void changes_clear(struct changes *changes)
{
    if (changes->by_path)
        map_free(changes->by_path, free_change);
    *changes = (struct changes){0};
}

struct change *changes_note(struct changes *changes, const char *path)
{
    if (!changes->by_path)
        changes->by_path = map_new();
    struct change *change = map_get_text(changes->by_path, path);
    if (change)
        return change;
    change = MEM_NEW(struct change);
    change->path = mem_string(path);
    list_append(&changes->order, &change->link);
    map_put_text(changes->by_path, path, change);
    return change;
}

static struct change *note_last(struct changes *changes, const char *path)
{
    struct change *change = changes_note(changes, path);
    list_remove(&changes->order, &change->link);
    list_append(&changes->order, &change->link);
    return change;
}

void changes_note_move(struct changes *changes, const char *from, const char *to)
{
    struct change *target = changes_note(changes, to);
    const struct change *source = note_last(changes, from);
    free(target->moved_from);
    target->moved_from = mem_string(from);
    target->was_written |= source->was_written;
}

static void note_parents(struct changes *changes)
{
    struct strings parents = {0};
    LIST_EACH (change, &changes->order, struct change, link) {
        if (change->moves_parent)
            strings_adopt(&parents, path_parent(change->path));
    }
    for (size_t i = 0; i < parents.count; i++) {
        const struct change *known = changes_note(changes, parents.items[i]);
        if (!known->moved_from)
            note_last(changes, parents.items[i]);
    }
    strings_free(&parents);
}

static void post_event(struct records *records, const struct change *change,
                       const struct file_entry *entry, const struct buf *body)
{
    const bool exists = entry->type != FILE_ABSENT;
    struct buf *record = &records->draft;
    pack_number(record, EVENT_CHANGE);
    pack_text(record, change->path);
    message_pack_entry(record, entry);
    pack_number(record, exists && change->was_written);
    pack_text(record, exists && change->moved_from ? change->moved_from : "");
    pack_number(record, body != NULL);
    if (body)
        pack_bytes(record, body->data, body->length);
    records_post(records);
}

static uint64_t post_change(const struct change *change, int root, bool may_send_body,
                            struct records *records)
{
    struct buf body = {0};
    struct file_entry entry = {0};
    const bool has_body = may_send_body && change->was_written && !change->is_own_save &&
                          look_read_whole(root, change->path, BODY_MAX, &entry, &body) == 0;
    if (!has_body)
        entry = look_at(root, change->path);
    /* A directory that came back, perhaps with its old inode number, is not the one watched. */
    const bool was_away = change->lost_watch && entry.type == FILE_DIRECTORY;
    if (was_away)
        post_event(records, change, &(struct file_entry){0}, NULL);
    post_event(records, change, &entry, has_body ? &body : NULL);
    message_free_entry(&entry);
    buf_free(&body);
    return was_away ? 2 : 1;
}

uint64_t changes_post(struct changes *changes, int root, struct records *records)
{
    const bool may_send_bodies = changes->order.count <= CHANGES_WITH_BODIES;
    note_parents(changes);
    uint64_t count = 0;
    LIST_EACH (change, &changes->order, struct change, link)
        count += post_change(change, root, may_send_bodies, records);
    changes_clear(changes);
    return count;
}
