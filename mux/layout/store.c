#include "mux/layout/store.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/lock.h"
#include "mux/layout/layout.h"
#include "mux/layout/merge.h"
#include "mux/layout/sessions.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    SETTLING_MS = 200,
    STARTING_MS = 3000,
    LOOK_MS = 10,
    LOCK_TRIES = 100,
    LOCK_PAUSE_US = 1000
};

static void replace(cJSON **kept, cJSON *record)
{
    cJSON_Delete(*kept);
    *kept = record;
}

void store_free(struct store *store)
{
    free(store->session);
    free(store->previous);
    cJSON_Delete(store->base);
    cJSON_Delete(store->seen);
}

const char *store_session(const struct store *store)
{
    return store->session ? store->session : SESSION_DEFAULT;
}

void store_note_change(struct store *store)
{
    store->changed = true;
    condition_signal(&store->stirred);
}

/* No holder waits for anything, so one that keeps it this long is stopped, and is passed over. */
static int lock_sessions(void)
{
    char *path = places_path(PLACE_STATE, "screen/lock");
    int fd = -1;
    for (int tries = 0; tries < LOCK_TRIES && lock_try(path, &fd, NULL) == -EAGAIN; tries++)
        usleep(LOCK_PAUSE_US);
    free(path);
    return fd;
}

static enum session_state read_record(struct layout *layout, cJSON **record)
{
    struct store *store = &layout->store;
    const enum session_state state = sessions_read(store->session, record);
    char *path = sessions_path(store->session);
    merge_give_keys(*record);
    if (state == SESSION_NEWER) {
        messages_show(layout->display,
                      "a newer easel saved the layout, so this one neither uses nor changes %s",
                      path);
        replace(&store->base, NULL);
    } else if (state == SESSION_DAMAGED) {
        messages_show(layout->display, "the saved layout is damaged, and is replaced: %s", path);
    }
    free(path);
    return state;
}

static void set_session(struct store *store, const char *name)
{
    char *own = mem_string(name);
    free(store->session);
    store->session = own;
}

static enum session_state read_following_rename(struct layout *layout, cJSON **record)
{
    const enum session_state state = read_record(layout, record);
    const char *name = json_text(*record, "renamed");
    if (!name || sessions_check_name(name, NULL) < 0 ||
        text_equals(name, json_text(layout->store.seen, "renamed")))
        return state;
    set_session(&layout->store, name);
    display_redraw(layout->display);
    cJSON_Delete(*record);
    return read_record(layout, record);
}

/* Saves this screen's changes into the file. Returns the record of all, if it has another shape. */
static cJSON *exchange(struct layout *layout, bool is_last)
{
    struct store *store = &layout->store;
    if (!store->base)
        return NULL;
    int lock = lock_sessions();
    cJSON *theirs = NULL;
    const enum session_state state = read_following_rename(layout, &theirs);
    cJSON *ours = record_of(layout);
    cJSON *merged = merge_records(store->base, ours, theirs ? theirs : store->base);
    const bool has_changes = is_last || !theirs || !merge_same_text(ours, store->base);
    struct error error;
    if (state != SESSION_NEWER && has_changes && (layout->current || state != SESSION_MISSING) &&
        !merge_same_text(merged, theirs)) {
        if (sessions_write(store->session, merged, &error) < 0) {
            messages_show(layout->display, "the layout was not saved: %s", error.text);
            replace(&ours, cJSON_Duplicate(store->base, true)); /* so the changes are tried again */
            replace(&merged, NULL);
        }
        replace(&theirs, cJSON_Duplicate(merged, true));
    }
    file_close(&lock);
    if (merge_same_shape(merged, ours))
        replace(&merged, NULL);
    replace(&store->seen, theirs);
    if (state == SESSION_NEWER)
        replace(&ours, NULL);
    replace(&store->base, ours);
    return merged;
}

static void flush_file(void *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        fsync(fd);
    file_close(&fd);
}

static void await_disk(struct task *task, const struct store *store)
{
    char *path = sessions_path(store->session);
    task_offload(task, flush_file, path);
    free(path);
}

/* Whatever waits comes first, so that nothing can change between the merge and its effect. */
static void keep_in_step(struct task *task, struct layout *layout)
{
    struct store *store = &layout->store;
    cJSON *record = NULL;
    sessions_read(store->session, &record);
    const bool is_new = !merge_same_text(record, store->seen);
    store->has_news = false;
    if (is_new)
        record_look_up(task, layout, record);
    cJSON_Delete(record);
    if ((!is_new && !store->changed) || task_is_cancelled(task))
        return;
    if ((record = exchange(layout, false))) {
        record_apply(layout, record, &(struct record_wish){.is_news = true});
        replace(&store->base, record_of(layout));
        cJSON_Delete(record);
    }
    store->changed = false;
    await_disk(task, store);
}

static void keep_saving(struct task *task, void *argument)
{
    struct layout *layout = argument;
    struct store *store = &layout->store;
    while (store->changed || store->has_news ||
           condition_wait(task, &store->stirred, CLOCK_NEVER) == 0) {
        if (task_sleep(task, store->changed ? SETTLING_MS : 0) < 0)
            return;
        keep_in_step(task, layout);
    }
}

static void note_news(uv_fs_event_t *watch, const char *name, int events, int status)
{
    struct store *store = watch->data;
    store->has_news |= !name || text_ends_with(name, ".json");
    if (store->has_news)
        condition_signal(&store->stirred);
}

static void free_watch(uv_handle_t *watch)
{
    free(watch);
}

/* `task` is NULL where nothing may wait: panes of unknown sandboxes then follow as news. */
static void open_session(struct task *task, struct layout *layout, const struct record_wish *wish)
{
    struct store *store = &layout->store;
    cJSON *record = NULL;
    const enum session_state state = read_record(layout, &record);
    if (task)
        record_look_up(task, layout, record);
    record_apply(layout, record, wish);
    /* What was left out goes from the file, unless another screen may be showing it. */
    if (state != SESSION_NEWER)
        replace(&store->base,
                wish->is_alone && record ? cJSON_Duplicate(record, true) : record_of(layout));
    replace(&store->seen, json_text(record, "renamed") ? cJSON_Duplicate(record, true) : NULL);
    cJSON_Delete(record);
}

/* Each screen holds a shared lock while it is open. Returns whether this one is alone. */
static bool join_screens(struct store *store)
{
    char *path = places_path(PLACE_STATE, "screen/open");
    file_open_private(path, 0, &store->presence, NULL);
    free(path);
    struct flock own = {.l_type = F_RDLCK}, others = {.l_type = F_WRLCK};
    return fcntl(store->presence, F_OFD_SETLK, &own) < 0 ||
           fcntl(store->presence, F_OFD_GETLK, &others) < 0 || others.l_type == F_UNLCK;
}

void store_restore(struct task *task, struct layout *layout, const char *session,
                   const struct record_wish *wish)
{
    struct store *store = &layout->store;
    struct error error;
    char *directory = NULL;
    set_session(store, session);
    if (places_directory(PLACE_STATE, "screen", &directory, &error) < 0) {
        messages_show(layout->display, "the layout will not be saved: %s", error.text);
        return;
    }
    store->watch = MEM_NEW(uv_fs_event_t);
    uv_fs_event_init(task_loop(task), store->watch);
    store->watch->data = store;
    if (uv_fs_event_start(store->watch, note_news, directory, 0) < 0)
        messages_show(layout->display,
                      "other screens' changes will come late: raise fs.inotify.max_user_instances");
    free(directory);
    struct record_wish own = *wish;
    own.is_alone = join_screens(store);
    open_session(task, layout, &own);
    store->saver = task_group_new(task_loop(task));
    task_group_spawn(store->saver, keep_saving, layout);
}

static bool has_starting_pane(const struct layout *layout)
{
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (terminal_state(pane->terminal) == TERMINAL_CONNECTING &&
            !terminal_is_temporary(pane->terminal) && terminal_status(pane->terminal)->id == 0)
            return true;
    }
    return false;
}

/* A pane can be found again only by the id that its sandbox has yet to give it. */
static void await_starts(struct task *task, const struct layout *layout)
{
    const int64_t deadline = clock_ms() + STARTING_MS;
    while (has_starting_pane(layout) && clock_ms() < deadline && task_sleep(task, LOOK_MS) == 0)
        continue;
}

void store_finish(struct task *task, struct layout *layout)
{
    struct store *store = &layout->store;
    if (!store->saver)
        return;
    task_group_close(task, store->saver);
    uv_close((uv_handle_t *)store->watch, free_watch);
    store->saver = NULL;
    await_starts(task, layout);
    cJSON_Delete(exchange(layout, true));
    file_close(&store->presence);
    await_disk(task, store);
}

void store_switch(struct layout *layout, const char *session)
{
    struct store *store = &layout->store;
    char *name = mem_string(session);
    cJSON_Delete(exchange(layout, true));
    window_free_all(layout);
    LIST_EACH (pane, &layout->panes, struct pane, link) {
        if (pane_is_private(pane) || pane->pipe)
            pane_shelve(pane, store->session);
        else
            pane_release(pane);
    }
    LIST_EACH (pane, &layout->shelf, struct pane, link) {
        if (text_equals(pane->shelved_for, name))
            pane_shelve(pane, NULL);
    }
    free(store->previous);
    store->previous = store->session;
    store->session = name;
    open_session(NULL, layout, &(struct record_wish){0});
}

int store_rename(struct layout *layout, const char *name, struct error *error)
{
    struct store *store = &layout->store;
    int result = sessions_check_name(name, error);
    if (result < 0 || text_equals(name, store->session))
        return result;
    if (sessions_exists(name))
        return error_set(error, EEXIST, "there is a session %s already", name);
    cJSON *merged = exchange(layout, true);
    if (!store->base)
        return error_set(error, EPERM, "this session is not saved, so it cannot be renamed");
    cJSON *pointer = sessions_empty_record();
    cJSON_AddStringToObject(pointer, "renamed", name);
    if ((result = sessions_write(name, merged ? merged : store->base, error)) == 0 &&
        (result = sessions_write(store->session, pointer, error)) == 0)
        set_session(store, name);
    cJSON_Delete(pointer);
    cJSON_Delete(merged);
    return result;
}
