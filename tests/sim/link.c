#include "fs/model/audit.h"
#include "tests/sim/sim.h"

#include "core/base/path.h"
#include "fs/model/displaced.h"
#include "fs/model/history.h"
#include "fs/model/reading.h"
#include "fs/model/revision.h"
#include "fs/model/settle.h"

#include <string.h>
#include <xxhash.h>

enum { LISTING_LIMIT = 16, CALL_LIMIT = 12 };

enum call_kind { CALL_LIST, CALL_READ, CALL_APPLY };

struct listing {
    struct path path;
    struct files_listing head;
    struct path names[LISTING_LIMIT];
    struct files_child children[LISTING_LIMIT];
};

struct batch {
    enum lane lane;
    uint64_t journal;
    uint64_t floor;
    size_t count;
    size_t tried;
    uint64_t events; /* that have to come before its results */
    struct change *changes[BATCH_LIMIT];
    struct record records[BATCH_LIMIT]; /* as they were sent */
    struct text bodies[BATCH_LIMIT];
    struct file_result results[BATCH_LIMIT];
};

struct call {
    enum call_kind kind;
    bool is_answered;
    union {
        struct {
            struct query query;
            struct listing listing;
        };
        struct {
            struct read_query read;
            struct file_entry entry;
            struct text text;
        };
        struct batch batch;
    };
};

struct event {
    struct list_link link;
    struct notice notice;
    struct file_entry entry;
};

struct link {
    struct call *calls[CALL_LIMIT + 2 * LANE_COUNT];
    size_t count;
    struct list events;
    uint64_t events_sent;
    uint64_t events_taken;
    struct node **again; /* held */
    size_t again_count;
    size_t again_capacity;
};

struct link *link_new(void)
{
    return MEM_NEW(struct link);
}

static void free_call(struct call *call)
{
    for (size_t i = 0; call->kind == CALL_APPLY && i < call->batch.count; i++)
        record_free(&call->batch.records[i]);
    free(call);
}

static void remove_call(struct link *link, size_t index)
{
    free_call(link->calls[index]);
    link->calls[index] = link->calls[--link->count];
}

static void drop_events(struct link *link)
{
    for (struct list_link *at; (at = list_shift(&link->events));)
        free(CONTAINER_OF(at, struct event, link));
    link->events_taken = link->events_sent;
}

void link_free(struct link *link)
{
    while (link->count > 0)
        remove_call(link, 0);
    drop_events(link);
    free(link->again);
    free(link);
}

static struct call *add_call(struct link *link, enum call_kind kind)
{
    struct call *call = link->calls[link->count++] = MEM_NEW(struct call);
    call->kind = kind;
    return call;
}

/* ---- Pushed changes */

static void send_event(struct link *link, const struct notice *notice, struct file_entry entry)
{
    struct event *event = MEM_NEW(struct event);
    *event = (struct event){.notice = *notice, .entry = entry};
    list_append(&link->events, &event->link);
    link->events_sent++;
}

static void send_events(struct sim *sim)
{
    struct sandbox *sandbox = sim->sandbox;
    for (size_t i = 0; i < sandbox->notice_count; i++) {
        const struct notice *notice = &sandbox->notices[i];
        const struct file_entry entry = sandbox_describe(sim, notice->path.text);
        if (notice->lost_watch && entry.type == FILE_DIRECTORY)
            send_event(sim->link, notice, (struct file_entry){0});
        send_event(sim->link, notice, entry);
    }
    sandbox->notice_count = 0;
}

static void take_event(struct sim *sim)
{
    struct event *event = CONTAINER_OF(list_shift(&sim->link->events), struct event, link);
    const struct notice *notice = &event->notice;
    const bool exists = event->entry.type != FILE_ABSENT;
    sim_say(sim, "link: event for %s: type %d, inode %d, size %d%s, from '%s'", notice->path.text,
            event->entry.type, (int)event->entry.inode, (int)event->entry.size,
            notice->written ? ", written" : "", notice->moved_from.text);
    const struct files_change change = {
        .path = notice->path.text,
        .entry = event->entry,
        .written = exists && notice->written,
        .moved_from = exists && *notice->moved_from.text ? notice->moved_from.text : NULL,
    };
    remote_take_change(laptop_model(sim), &change);
    sim->link->events_taken++;
    free(event);
}

/* ---- Listings */

void link_list(struct sim *sim, struct node *directory)
{
    if (sim->link->count >= CALL_LIMIT || !remote_can_list(directory))
        return;
    struct call *call = add_call(sim->link, CALL_LIST);
    char *path = tree_path(directory);
    call->listing.path = sim_path(path);
    call->listing.head.digest = directory->directory->digest;
    remote_ask(laptop_model(sim), &call->query);
    sim_say(sim, "link: asks for the listing of '%s'", path);
    free(path);
}

void link_list_again(struct sim *sim, struct node *directory)
{
    struct link *link = sim->link;
    link->again =
        mem_grow(link->again, &link->again_capacity, link->again_count + 1, sizeof(void *));
    link->again[link->again_count++] = tree_hold(directory);
}

static void answer_list(struct sim *sim, struct listing *listing)
{
    struct sandbox *sandbox = sim->sandbox;
    struct entry *found = sandbox_find(sandbox, listing->path.text);
    const uint64_t known = listing->head.digest;
    struct files_listing *head = &listing->head;
    *head = (struct files_listing){.path = listing->path.text, .children = listing->children};
    if (!found || found->inode->type != FILE_DIRECTORY) {
        head->refusal = found ? ENOTDIR : ENOENT;
        return;
    }
    for (size_t i = 1; i < sandbox->count && head->count < LISTING_LIMIT; i++) {
        const char *name = path_below(head->path, sandbox->entries[i].path.text);
        if (!name || !*name || strchr(name, '/'))
            continue;
        const struct file_entry entry = sandbox_describe(sim, sandbox->entries[i].path.text);
        listing->names[head->count] = sim_path(name);
        listing->children[head->count] =
            (struct files_child){listing->names[head->count].text, entry};
        head->digest += XXH3_64bits_withSeed(name, strlen(name), entry.stamp);
        head->count++;
    }
    head->digest = (head->digest | 1) * sim->has_guest;
    if (!sim->has_guest)
        return;
    head->watched = found->is_watched = true;
    head->self = sandbox_describe(sim, head->path);
    head->unchanged = head->digest == known;
    head->count *= !head->unchanged;
}

static void take_list(struct sim *sim, struct call *call)
{
    struct model *model = laptop_model(sim);
    const struct files_listing *head = &call->listing.head;
    struct node *node = tree_hold(remote_listed_node(model, &call->query, head->path));
    sim_say(sim, "link: listing of '%s' comes: %zu names, refusal %d%s%s", head->path, head->count,
            head->refusal, head->unchanged ? ", unchanged" : "", node ? "" : ", too late");
    if (node)
        remote_take_listing(node, &call->query, head);
    tree_release(node);
}

/* ---- Content */

void link_read(struct sim *sim, struct node *node, bool awaited)
{
    if (sim->link->count < CALL_LIMIT && node->names && !tree_moving_name(node) &&
        revision_end_append(node) == 0 && !tree_file(node)->writes.first)
        add_call(sim->link, CALL_READ)->read = remote_ask_read(node, awaited);
}

static void take_read(struct sim *sim, struct call *call)
{
    struct node *node = call->read.node;
    const struct file_entry entry = sim->has_guest ? call->entry : (struct file_entry){0};
    const bool is_taken =
        call->entry.type == FILE_REGULAR && remote_take_read(&call->read, &entry, call->entry.size);
    sim_say(sim, "link: content of %s comes%s", call->read.path, is_taken ? "" : ", in vain");
    if (!is_taken)
        return;
    laptop_content(node)->is_cached = true;
    laptop_content(node)->cached = call->text;
    const int64_t second = node->mtime / FILE_SECOND;
    laptop_content(node)->mistaken =
        !sim->has_guest && call->entry.mtime / FILE_SECOND != second ? second : 0;
    oracle_note_version(sim, node->mtime, &call->text);
}

/* ---- Changes */

static bool start_batch(struct sim *sim, enum lane lane)
{
    struct link *link = sim->link;
    struct model *model = laptop_model(sim);
    for (size_t i = 0; i < link->count; i++)
        if (link->calls[i]->kind == CALL_APPLY && link->calls[i]->batch.lane == lane)
            return false;
    struct batch batch = {.lane = lane};
    const struct plan_limits limits = {1 + sim_roll(sim, BATCH_LIMIT), UINT64_MAX};
    if (link->count == COUNT_OF(link->calls) ||
        (batch.count = plan_batch(model, lane, limits, batch.changes)) == 0)
        return false;
    for (size_t i = 0; i < batch.count; i++)
        if (record_has_data(&batch.changes[i]->record) &&
            !laptop_is_intact(sim, &batch.changes[i]->record))
            return settle_damaged(model, batch.changes[i]) == 0;
    batch.journal = batch.changes[0]->record.journal;
    batch.floor = pending_floor(model, batch.journal);
    for (size_t i = 0; i < batch.count; i++) {
        struct record *record = &batch.changes[i]->record;
        struct file_operation *operation = &batch.records[i].operation;
        *operation = settle_begin(model, batch.changes[i]);
        operation->path = mem_string(operation->path);
        operation->other = mem_string(operation->other);
        operation->predecessor = NULL;
        if (record_has_data(record) && record->body)
            batch.bodies[i] = *laptop_body(sim, &record->body);
    }
    sim_say(sim, "link: sends %zu changes in lane %d", batch.count, lane);
    add_call(link, CALL_APPLY)->batch = batch;
    return true;
}

/* Returns whether the batch is over. */
static bool apply_next(struct sim *sim, struct batch *batch)
{
    const struct file_operation *operation = &batch->records[batch->tried].operation;
    const struct file_result *result = &batch->results[batch->tried];
    batch->results[batch->tried] =
        apply_operation(sim, batch->journal, batch->floor, operation, &batch->bodies[batch->tried]);
    sim_say(sim, "guest: change %d, of kind %d, to %s (%s): refusal %d, kept %d",
            (int)operation->number, operation->kind, operation->path,
            operation->other ? operation->other : "", result->refusal, result->kept);
    if (++batch->tried < batch->count && !result->refusal)
        return false;
    send_events(sim);
    batch->events = sim->link->events_sent;
    return true;
}

static void take_results(struct sim *sim, struct batch *batch)
{
    sim_say(sim, "link: %zu results come", batch->tried);
    for (size_t i = batch->tried; i < batch->count; i++)
        settle_unanswered(batch->changes[i], false);
    for (size_t i = 0; i < batch->tried; i++) {
        if (!batch->results[i].refusal)
            laptop_keep_save(sim, batch->changes[i]);
        if (batch->results[i].refusal != FILE_SOURCE_GONE ||
            !laptop_make_whole(sim, batch->changes[i]))
            settle_result(laptop_model(sim), batch->changes[i], &batch->results[i]);
    }
    plan_sort(laptop_model(sim));
}

static bool collect(struct sim *sim)
{
    struct model *model = laptop_model(sim);
    struct change *change = LIST_ITEM(model->pending->collecting.first, struct change, link);
    if (!change)
        return false;
    const struct text *text =
        apply_kept(sim, change->record.journal, change->record.operation.number);
    struct buf bytes = {0};
    text_append_to(&bytes, text);
    const uint64_t hash = XXH3_64bits(bytes.data, bytes.length);
    const enum displaced_verdict verdict = displaced_judge(model, change, &bytes, hash);
    sim_say(sim, "link: collects %s: verdict %d", displaced_path(change), verdict);
    buf_free(&bytes);
    if (verdict == DISPLACED_NOT_READY && sim_roll(sim, 4))
        return true;
    if (verdict != DISPLACED_SETTLED)
        oracle_mark(sim, text, FATE_CONFLICT);
    displaced_finish(model, change, hash);
    return true;
}

static bool audit(struct sim *sim)
{
    char *path = audit_take_queued(laptop_model(sim));
    const struct dentry *name = path ? tree_lookup(&laptop_model(sim)->tree, path) : NULL;
    if (name && name->node->type == FILE_REGULAR) {
        sim_say(sim, "link: audits %s", path);
        if (laptop_read(name->node, &(struct text){0}))
            reading_look(name);
        else
            link_read(sim, name->node, false);
    }
    const bool any = path;
    free(path);
    return any;
}

/* ---- Moving on */

static void end_query(struct sim *sim, struct call *call)
{
    if (call->kind == CALL_LIST)
        remote_end(laptop_model(sim), &call->query);
    else if (call->kind == CALL_READ)
        remote_end_read(&call->read);
}

static void advance(struct sim *sim, size_t index)
{
    struct link *link = sim->link;
    struct call *call = link->calls[index];
    if (!call->is_answered) {
        if (call->kind == CALL_LIST)
            answer_list(sim, &call->listing);
        if (call->kind == CALL_READ &&
            (call->entry = sandbox_describe(sim, call->read.path)).type == FILE_REGULAR)
            call->text = sandbox_find(sim->sandbox, call->read.path)->inode->text;
        call->is_answered = call->kind != CALL_APPLY || apply_next(sim, &call->batch);
        return;
    }
    if (call->kind == CALL_APPLY && call->batch.events > link->events_taken) {
        take_event(sim);
        return;
    }
    link->calls[index] = link->calls[--link->count];
    if (call->kind == CALL_LIST)
        take_list(sim, call);
    else if (call->kind == CALL_READ)
        take_read(sim, call);
    else
        take_results(sim, &call->batch);
    end_query(sim, call);
    free_call(call);
}

static bool list_again(struct sim *sim)
{
    struct link *link = sim->link;
    if (link->again_count == 0 || link->count >= CALL_LIMIT)
        return false;
    struct node *node = link->again[--link->again_count];
    if (node->directory->listing != LISTING_WATCHED)
        link_list(sim, node);
    tree_release(node);
    return true;
}

static bool try_one(struct sim *sim, uint64_t choice)
{
    struct link *link = sim->link;
    if (choice == 0 && sim->sandbox->notice_count > 0) {
        send_events(sim);
        return true;
    }
    if (choice <= 2 && link->events.first) {
        take_event(sim);
        return true;
    }
    if (choice >= 3 && choice <= 7)
        return choice == 3   ? list_again(sim)
               : choice == 4 ? collect(sim)
               : choice == 5 ? audit(sim)
                             : start_batch(sim, choice == 6 ? LANE_URGENT : LANE_MAIN);
    if (choice >= 8 && link->count > 0)
        advance(sim, sim_roll(sim, link->count));
    return choice >= 8 && link->count > 0;
}

bool link_step(struct sim *sim)
{
    enum { CHOICES = 14 };
    const uint64_t first = sim_roll(sim, CHOICES);
    const size_t calls = sim->link->count;
    bool moved = false;
    for (uint64_t i = 0; i < CHOICES && !moved; i++)
        moved = try_one(sim, (first + i) % CHOICES) || sim->link->count != calls;
    remote_tidy(laptop_model(sim));
    return moved;
}

/* The sandbox may go on with a batch for a moment, but not past what is sent after it. */
static void orphan(struct sim *sim, size_t index)
{
    struct call *call = sim->link->calls[index];
    for (uint64_t more = sim_roll(sim, 3); !call->is_answered && more > 0; more--)
        call->is_answered = apply_next(sim, &call->batch);
    remove_call(sim->link, index);
}

static void fail_calls(struct sim *sim, bool only_batches)
{
    struct link *link = sim->link;
    for (size_t i = link->count; i-- > 0;) {
        struct call *call = link->calls[i];
        if (call->kind == CALL_APPLY) {
            for (size_t j = 0; j < call->batch.count; j++)
                settle_unanswered(call->batch.changes[j], true);
            orphan(sim, i);
        } else if (!only_batches) {
            end_query(sim, call);
            remove_call(link, i);
        }
    }
}

void link_cancel(struct sim *sim)
{
    sim_say(sim, "link: the batches get no answer");
    fail_calls(sim, true);
}

static void lose_session(struct sim *sim)
{
    drop_events(sim->link);
    sim->sandbox->notice_count = 0;
    for (size_t i = 0; i < sim->sandbox->count; i++)
        sim->sandbox->entries[i].is_watched = false;
}

void link_cut(struct sim *sim, bool loses_session)
{
    sim_say(sim, loses_session ? "link: the session is lost" : "link: events are lost");
    if (loses_session)
        fail_calls(sim, false);
    lose_session(sim);
    remote_take_gap(laptop_model(sim));
}

void link_abandon(struct sim *sim)
{
    struct link *link = sim->link;
    for (size_t i = link->count; i-- > 0;) {
        if (link->calls[i]->kind == CALL_READ)
            free(link->calls[i]->read.path);
        if (link->calls[i]->kind == CALL_APPLY)
            orphan(sim, i);
        else
            remove_call(link, i);
    }
    link->again_count = 0;
    lose_session(sim);
}
