#include "fs/volume/survey.h"

#include "core/base/path.h"
#include "fs/volume/merge.h"
#include "fs/volume/reach.h"
#include "fs/volume/recheck.h"
#include "fs/volume/scan.h"

#include <string.h>

void survey_tidy(struct volume *volume)
{
    const struct survey *oldest = LIST_ITEM(volume->surveys.first, struct survey, link);
    tree_sweep(&volume->tree, oldest ? oldest->asked : UINT64_MAX);
}

bool survey_can_ask(const struct node *node)
{
    return node && node->directory && !tree_is_removed(node) && !tree_moving_name(node);
}

struct survey *survey_new(struct volume *volume, enum access_intent intent)
{
    struct survey *survey = MEM_NEW(struct survey);
    survey->volume = volume;
    survey->intent = intent;
    return survey;
}

void survey_add(struct survey *survey, struct node *node)
{
    survey->nodes = mem_grow(survey->nodes, &survey->capacity, survey->count + 1, sizeof(void *));
    survey->nodes[survey->count++] = tree_hold(node);
}

void survey_require(struct survey *survey, struct node *node)
{
    survey_add(survey, node);
    survey->required++;
    node->directory->listing = true;
    node->directory->asked_ms = clock_ms();
}

static void on_listed(void *context, const struct files_listing *listing)
{
    const struct survey *survey = context;
    struct node *node = tree_resolve(&survey->volume->tree, listing->path, survey->asked);
    if (node && node->directory && node->directory->asked <= survey->asked) {
        merge_listing(node, listing, survey->asked, survey->era);
        volume_advance(survey->volume);
    }
}

static int ask(struct task *task, struct survey *survey, struct error *error)
{
    struct volume *volume = survey->volume;
    struct files_directory *directories = mem_alloc(survey->count, sizeof *directories);
    struct files_survey question = {
        .directories = directories,
        .extra_entries = survey->extra_entries,
        .listed = on_listed,
        .context = survey,
    };
    survey->asked = tree_tick(&volume->tree);
    survey->era = volume->era;
    for (size_t i = 0; i < survey->count; i++) {
        struct node *node = survey->nodes[i];
        char *path = survey_can_ask(node) ? tree_path(node) : NULL;
        if (path && strlen(path) <= PATH_LENGTH_LIMIT) {
            directories[question.count++] = (struct files_directory){path, node->directory->digest};
            question.required += i < survey->required;
        } else {
            free(path);
        }
    }
    list_append(&volume->surveys, &survey->link);
    const struct access access = reach_access(volume, survey->intent);
    const int result =
        question.count ? files_list(task, volume->files, &access, &question, error) : 0;
    list_remove(&volume->surveys, &survey->link);
    for (size_t i = 0; i < question.count; i++)
        free((char *)directories[i].path);
    free(directories);
    return result;
}

static void note_outcome(const struct survey *survey, struct node *node, int result, int failure)
{
    struct volume *volume = survey->volume;
    struct directory *directory = node->directory;
    directory->listing = false;
    if (result == FILES_ASLEEP)
        directory->slept_ms = clock_ms();
    if (result == 0 && LARGER(directory->answered, directory->failed) < survey->asked &&
        survey_can_ask(node)) {
        char *path = tree_path(node);
        if (tree_resolve(&volume->tree, path, survey->asked))
            failure = strlen(path) > PATH_LENGTH_LIMIT ? ENAMETOOLONG : EIO;
        free(path);
    }
    if (failure && survey->intent != ACCESS_PREFETCH) {
        directory->failure = failure;
        directory->failed = tree_tick(&volume->tree);
    }
}

void survey_run(struct task *task, void *argument)
{
    struct survey *survey = argument;
    struct volume *volume = survey->volume;
    struct error error = {0};
    const struct access access = reach_access(volume, survey->intent);
    int result = reach_contact(task, volume, &access, &error);
    if (result == 0)
        result = ask(task, survey, &error);
    const bool ignored = result < 0 && survey->intent == ACCESS_PREFETCH;
    const int failure = ignored ? 0 : reach_learn(volume, result, &error);
    for (size_t i = 0; i < survey->required; i++)
        note_outcome(survey, survey->nodes[i], result, failure);
    scan_note_answer(survey, result == 0);
    for (size_t i = 0; i < survey->count; i++)
        tree_release(survey->nodes[i]);
    if (!volume->surveys.first)
        recheck_early_changes(volume);
    survey_tidy(volume);
    volume_advance(volume);
    free(survey->nodes);
    free(survey);
}
