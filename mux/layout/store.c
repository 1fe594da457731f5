#include "mux/layout/store.h"

#include "client/sandbox/sandbox.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"
#include "mux/layout/record.h"

#include <cjson/cJSON.h>
#include <unistd.h>

enum { FILE_MAX = 1024 * 1024, SETTLING_MS = 200 };

struct writing {
    const char *path;
    const char *text; /* NULL removes the file */
    struct error error;
};

void store_free(struct store *store)
{
    free(store->path);
    free(store->saved);
}

void store_note_change(struct store *store)
{
    store->changed = true;
    condition_signal(&store->stirred);
}

static void write_file(void *argument)
{
    struct writing *writing = argument;
    if (writing->text)
        file_replace(writing->path, writing->text, strlen(writing->text), &writing->error);
    else
        unlink(writing->path);
}

static void save(struct task *task, struct layout *layout, bool always)
{
    struct store *store = &layout->store;
    char *text = layout->current ? record_write(layout) : NULL;
    struct writing writing = {.path = store->path, .text = text};
    if ((always && text) || !text_equals(text, store->saved))
        task_offload(task, write_file, &writing);
    if (writing.error.code < 0)
        messages_show(layout->display, "the layout was not saved: %s", writing.error.text);
    free(store->saved);
    store->saved = text;
}

static void keep_saving(struct task *task, void *argument)
{
    struct layout *layout = argument;
    struct store *store = &layout->store;
    while (store->changed || condition_wait(task, &store->stirred, CLOCK_NEVER) == 0) {
        if (task_sleep(task, SETTLING_MS) < 0)
            return;
        store->changed = false;
        save(task, layout, false);
    }
}

void store_finish(struct task *task, struct layout *layout)
{
    task_group_close(task, layout->store.saver);
    layout->store.saver = NULL;
    if (layout->store.path)
        save(task, layout, true);
}

void store_restore(struct task *task, struct layout *layout, struct sandbox *sandbox,
                   const char *wanted)
{
    struct store *store = &layout->store;
    struct error error;
    char *directory = NULL;
    if (places_directory(PLACE_STATE, "screen", &directory, &error) < 0) {
        messages_show(layout->display, "the layout will not be saved: %s", error.text);
        return;
    }
    char *path = path_join(directory, "layout.json");
    free(directory);
    struct buf text = {0};
    bool exists = file_read(path, FILE_MAX, &text, NULL) != -ENOENT;
    cJSON *record = cJSON_Parse(buf_text(&text));
    double version = cJSON_GetNumberValue(cJSON_GetObjectItem(record, "version"));
    if (version > RECORD_VERSION) {
        messages_show(layout->display,
                      "a newer easel saved the layout, so this one neither uses nor changes %s",
                      path);
        free(path);
    } else {
        if (version == RECORD_VERSION)
            record_open(task, layout, record, sandbox, wanted);
        else if (exists)
            messages_show(layout->display, "the saved layout is damaged, and is replaced: %s",
                          path);
        store->path = path;
        store->saved = exists ? buf_take(&text) : NULL;
        store->saver = task_group_new(task_loop(task));
        task_group_spawn(store->saver, keep_saving, layout);
    }
    cJSON_Delete(record);
    buf_free(&text);
}
