#include "fs/kernel/authors.h"

#include "core/base/clock.h"
#include "core/base/file.h"

#include <stdio.h>
#include <string.h>

enum {
    SLOTS = 256,
    BELIEVED_MS = 1000, /* no thread's id is used again that soon */
    PROC_FILE_LIMIT = 1 << 16,
    /* Counted from the field after the program's name. */
    SESSION_FIELD = 3,
    START_FIELD = 19,
};

struct slot {
    int32_t thread;
    int64_t found_ms;
    struct author author;
};

struct authors {
    struct slot slots[SLOTS];
};

struct authors *authors_new(void)
{
    return MEM_NEW(struct authors);
}

void authors_free(struct authors *authors)
{
    free(authors);
}

static char *read_proc(int32_t pid, const char *name, struct buf *text)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    buf_truncate(text, 0);
    file_read(path, PROC_FILE_LIMIT, text, NULL);
    return buf_text(text);
}

static struct author look_up(int32_t thread)
{
    static const char label[] = "\nTgid:";
    struct author author = {0};
    struct buf text = {0};
    const char *group = strstr(read_proc(thread, "status", &text), label);
    const int32_t pid = group ? (int32_t)strtol(group + strlen(label), NULL, 10) : 0;
    const char *at = pid ? strrchr(read_proc(pid, "stat", &text), ')') : NULL;
    for (int field = 0; at && (at = strchr(at + 1, ' ')) && field <= START_FIELD; field++) {
        if (field == SESSION_FIELD)
            author.session = (int32_t)strtol(at, NULL, 10);
        if (field == START_FIELD)
            author.program = (uint64_t)pid << 32 | (uint32_t)strtoull(at, NULL, 10);
    }
    buf_free(&text);
    return author;
}

struct author authors_find(struct authors *authors, int32_t thread)
{
    struct slot *slot = &authors->slots[(uint32_t)thread % SLOTS];
    const int64_t now = clock_ms();
    if (thread > 0 && (slot->thread != thread || now - slot->found_ms > BELIEVED_MS))
        *slot = (struct slot){thread, now, look_up(thread)};
    return thread > 0 ? slot->author : (struct author){0};
}
