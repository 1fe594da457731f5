#include "cli/mount/chosen.h"

#include "cli/context.h"
#include "cli/mount/kept.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/control/control.h"
#include "fs/mount_point.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { IDS_NAMED = 8 };

struct operand {
    const char *text;
    char *below; /* where it lies in a running mount, as a path on this computer; or NULL */
    char *only;  /* the id of that mount's sandbox, if it shows just one */
};

static struct operand read_operand(struct task *task, const char *text)
{
    struct operand operand = {.text = text};
    char *point = NULL, *address = NULL;
    cJSON *status = NULL;
    if (mounts_find(text, &point, &address, NULL) == 0 &&
        control_ask(task, address, control_request("status"), clock_ms() + CONTROL_TIMEOUT_MS,
                    &status, NULL) == 0) {
        char *path = mount_point_resolve(text);
        operand.below = mem_string(path_below(point, path));
        operand.only = mem_string(json_text(status, "only"));
        free(path);
    }
    cJSON_Delete(status);
    free(address);
    free(point);
    return operand;
}

static bool is_in_mount(const struct conflict *conflict, const struct operand *operand)
{
    if (operand->only)
        return text_equals(operand->only, conflict->sandbox_id) &&
               text_equals(operand->below, conflict->path);
    return operand->below &&
           text_equals(path_below(conflict->sandbox, operand->below), conflict->path);
}

static bool is_as_listed(const struct conflict *conflict, const struct operand *operand)
{
    char *whole = mem_format("%s:%s", conflict->sandbox, conflict->path);
    const bool same =
        text_equals(operand->text, conflict->path) || text_equals(operand->text, whole);
    free(whole);
    return same;
}

static bool begins_id(const struct conflict *conflict, const struct operand *operand)
{
    return *operand->text && text_starts_with(conflict->id, operand->text);
}

/* Leaves `chosen->conflict` NULL if nothing matches. The first reading that matches decides. */
static int pick(struct chosen *chosen, const struct operand *operand, struct error *error)
{
    static bool (*const readings[])(const struct conflict *, const struct operand *) = {
        is_in_mount, is_as_listed, begins_id};
    struct buf ids = {0};
    size_t count = 0;
    for (size_t reading = 0; reading < COUNT_OF(readings) && count == 0; reading++) {
        for (size_t i = 0; i < chosen->all.count; i++) {
            if (!readings[reading](&chosen->all.items[i], operand))
                continue;
            chosen->conflict = &chosen->all.items[i];
            if (count++ < IDS_NAMED)
                buf_printf(&ids, " %s", chosen->conflict->id);
        }
    }
    const int result =
        count > 1 ? error_set(error, ENOTUNIQ, "'%s' stands for %zu versions; give one id:%s%s",
                              operand->text, count, buf_text(&ids), count > IDS_NAMED ? " ..." : "")
                  : 0;
    buf_free(&ids);
    return result;
}

/* Conflicts go before what `--all` adds, and that before the other saves. */
static int search(struct task *task, struct chosen *chosen, const struct operand *operand,
                  struct error *error)
{
    int result = pick(chosen, operand, error);
    if (result < 0 || chosen->conflict)
        return result;
    kept_list_all(task, chosen->client, chosen->saves, &chosen->all);
    result = pick(chosen, operand, error);
    if (result < 0 || chosen->conflict)
        return result;
    result = saves_list(chosen->saves, SAVES_ALL, &chosen->all, error);
    return result < 0 ? result : pick(chosen, operand, error);
}

int chosen_find(struct task *task, struct invocation *call, struct chosen *chosen,
                struct error *error)
{
    const char *text = invocation_operand(call, 0);
    *chosen = (struct chosen){.saves = saves_new(), .copy = -1};
    int result = context_client(task, call, &chosen->client, error);
    if (result == 0)
        result = conflicts_read(&chosen->all, error);
    if (result < 0 || (chosen->conflict = conflicts_find(&chosen->all, text)))
        return result;
    struct operand operand = read_operand(task, text);
    result = search(task, chosen, &operand, error);
    if (result == 0 && !chosen->conflict)
        result = error_set(error, ENOENT,
                           "there is no conflict '%s'; 'easel conflicts --all' lists them", text);
    free(operand.below);
    free(operand.only);
    return result;
}

int chosen_fetch(struct task *task, struct chosen *chosen, struct error *error)
{
    const struct conflict *conflict = chosen->conflict;
    if (conflict->kind != CONFLICT_KEPT && conflict->kind != CONFLICT_SAVE) {
        chosen->body = conflicts_body_path(conflict->id);
        return 0;
    }
    const int result = kept_open_scratch(&chosen->copy, error);
    if (result < 0)
        return result;
    chosen->body = mem_format("/proc/self/fd/%d", chosen->copy);
    return conflict->kind == CONFLICT_SAVE
               ? saves_read(chosen->saves, conflict, chosen->copy, error)
               : kept_read(task, chosen->client, conflict, chosen->copy, error);
}

int chosen_join_parts(struct chosen *chosen, struct error *error)
{
    struct patch patch = {0};
    int log = -1, joined = -1, result = kept_open_scratch(&joined, error);
    if (result == 0)
        result = kept_load_patch(chosen->body, INT64_MAX, &patch, &log, error);
    if (patch.kept < INT64_MAX && result == 0)
        output_notice("the file was cut at offset %" PRIu64, patch.kept);
    patch.kept = patch.size = 0;
    for (size_t i = 0; i < patch.count; i++) {
        struct extent *part = &patch.extents[i];
        output_notice("%" PRIu64 " bytes at offset %" PRIu64, part->size, part->offset);
        part->offset = patch.size;
        patch.size += part->size;
    }
    if (result == 0 && (result = patch_apply(&patch, log, joined)) < 0)
        error_format(error, result, "cannot copy %s: %s", chosen->body, strerror(-result));
    file_close(&chosen->copy);
    chosen->copy = joined;
    free(chosen->body);
    chosen->body = mem_format("/proc/self/fd/%d", chosen->copy);
    file_close(&log);
    patch_free(&patch);
    return result;
}

int chosen_drop(struct task *task, struct chosen *chosen, struct error *error)
{
    switch (chosen->conflict->kind) {
    case CONFLICT_KEPT:
        return kept_drop(task, chosen->client, chosen->conflict, error);
    case CONFLICT_SAVE:
        return saves_drop(chosen->saves, chosen->conflict, error);
    default:
        return conflicts_drop(chosen->conflict->id, error);
    }
}

void chosen_free(struct chosen *chosen)
{
    file_close(&chosen->copy);
    free(chosen->body);
    conflicts_free(&chosen->all);
    saves_free(chosen->saves);
}

void chosen_print(const struct buf *content)
{
    if (content->length == 0)
        return;
    if (!isatty(STDOUT_FILENO)) {
        fwrite(content->data, 1, content->length, stdout);
        return;
    }
    const char *text = (const char *)content->data;
    struct buf shown = {0};
    for (size_t start = 0, at = 0; at <= content->length; at++) {
        if (at < content->length && text[at] != '\n' && text[at] != '\t')
            continue;
        text_append_printable(&shown, text + start, at - start);
        buf_append(&shown, text + at, at < content->length);
        start = at + 1;
    }
    fputs(buf_text(&shown), stdout);
    buf_free(&shown);
}
