#include "tests/unit/unit.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/pack.h"
#include "guest/history/authors.h"
#include "guest/history/ignore.h"
#include "guest/history/restore.h"
#include "guest/history/retention.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define DAY_MS INT64_C(86400000)

struct scene {
    char folder[32];
    int root;
    struct ledger ledger;
};

static int set_up(void **state)
{
    struct scene *scene = *state = MEM_NEW(struct scene);
    strcpy(scene->folder, "/tmp/easel-test-XXXXXX");
    assert_int_equal(chdir(mkdtemp(scene->folder)), 0);
    scene->root = open(".", O_PATH);
    return ledger_open(&scene->ledger, scene->folder, NULL);
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    ledger_close(&scene->ledger);
    close(scene->root);
    const int result = file_remove_tree(scene->folder, NULL);
    free(scene);
    return result;
}

static struct capture store(struct scene *scene, const char *text)
{
    const struct buf content = {.data = (uint8_t *)text, .length = strlen(text)};
    const struct capture capture = capture_of(CAPTURE_FILE, 0600, &content);
    assert_int_equal(blobs_put(scene->ledger.blobs, &capture, &content), 0);
    return capture;
}

static void put(const char *path, const char *text)
{
    assert_int_equal(file_replace(path, text, strlen(text), NULL), 0);
}

static void expect_text(const char *path, const char *text)
{
    struct buf content = {0};
    assert_int_equal(file_read(path, 100, &content, NULL), 0);
    assert_string_equal(buf_text(&content), text);
    buf_free(&content);
}

static void directories_are_ignored_as_by_git(void **state)
{
    static const struct {
        const char *rules;
        const char *directory;
        enum ignore_verdict verdict;
    } cases[] = {
        {"build/\r\n", "a/build", IGNORE_YES},
        {"/build", "a/build", IGNORE_UNDECIDED},
        {"a/b  ", "a/b", IGNORE_YES},
        {"a/b", "x/a/b", IGNORE_UNDECIDED},
        {"**/b", "b", IGNORE_YES},
        {"a/**/c", "a/b/c/c", IGNORE_YES},
        {"a/**", "a", IGNORE_UNDECIDED},
        {"a/**", "a/b", IGNORE_YES},
        {"a/*", "a/b/c", IGNORE_UNDECIDED},
        {"*\n!*/", "a", IGNORE_NO},
        {"#a\n\n/\n!", "#a", IGNORE_UNDECIDED},
        {"\\#a", "#a", IGNORE_YES},
        {"\xef\xbb\xbf*.egg", ".egg", IGNORE_YES},
        {"[Bb]in", "Bin", IGNORE_YES},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(ignore_judge(cases[i].rules, cases[i].directory), cases[i].verdict);
}

static struct capture add_step(struct scene *scene, const char *text, int64_t age_ms)
{
    struct steps *steps = &scene->ledger.steps;
    struct recorded *step = steps_add(steps, (struct timeline_step){.id = steps->last_id + 1});
    const struct edit edit = {
        .path = "f", .before = store(scene, text), .time = clock_wall_ms() - age_ms};
    steps_add_edit(steps, step, &edit);
    steps_close(step);
    return edit.before;
}

static void old_steps_go_and_the_baseline_stays(void **state)
{
    struct scene *scene = *state;
    const struct capture old = add_step(scene, "old", 8 * DAY_MS);
    const struct capture present = add_step(scene, "present", 8 * DAY_MS);
    const struct capture recent = add_step(scene, "recent", 6 * DAY_MS);
    baseline_set(&scene->ledger.baseline, "g", &present, 1);
    assert_in_range(retention_trim(&scene->ledger, scene->folder) - clock_ms(), DAY_MS / 2,
                    DAY_MS + 9);
    assert_int_equal(ledger_rewrite(&scene->ledger), 0);
    ledger_close(&scene->ledger);
    assert_int_equal(ledger_open(&scene->ledger, scene->folder, NULL), 0);
    const struct blobs *blobs = scene->ledger.blobs;
    assert_true(!blobs_have(blobs, &old) && blobs_have(blobs, &present) &&
                blobs_have(blobs, &recent));
    assert_int_equal(scene->ledger.steps.all.count, 1);
}

static void keep(const char *name, const char *info, int64_t mebibytes, int64_t age_ms)
{
    char *path = mem_format("kept-1/%s.info", name);
    const struct timespec time = {.tv_sec = (clock_wall_ms() - age_ms) / 1000};
    put(path, info);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), 0);
    *strrchr(path, '.') = '\0';
    put(path, "");
    assert_int_equal(truncate(path, mebibytes << 20), 0);
    free(path);
}

static void steps_and_kept_versions_share_one_bound(void **state)
{
    struct scene *scene = *state;
    assert_int_equal(file_make_directories("kept-1", NULL), 0);
    keep("1-1", "2 conflict", 400, 5 * DAY_MS);
    add_step(scene, "first", 4 * DAY_MS);
    keep("1-2", "1 version", 400, 3 * DAY_MS);
    add_step(scene, "second", 2 * DAY_MS);
    keep("1-3", "1 version", 400, DAY_MS);
    add_step(scene, "third", 0);
    retention_trim(&scene->ledger, scene->folder);
    assert_true(!steps_find(&scene->ledger.steps, 1) && steps_find(&scene->ledger.steps, 2));
    assert_true(access("kept-1/1-1", F_OK) == 0 && access("kept-1/1-2", F_OK) < 0 &&
                access("kept-1/1-3", F_OK) == 0);
}

static void a_newer_ledger_is_refused_untouched(void **state)
{
    struct buf file = {0};
    pack_number(&file, XXH3_64bits("\0\2\1", 3));
    pack_bytes(&file, "\0\2\1", 3);
    assert_int_equal(file_make_directories("newer/contents", NULL), 0);
    assert_int_equal(file_replace("newer/ledger", file.data, file.length, NULL), 0);
    put("newer/contents/x", "theirs");
    assert_int_equal(ledger_open(&(struct ledger){0}, "newer", NULL), -EPROTONOSUPPORT);
    expect_text("newer/contents/x", "theirs");
    buf_free(&file);
}

static void a_restore_stops_at_a_changed_file_and_can_go_back_or_on(void **state)
{
    struct scene *scene = *state;
    struct blobs *blobs = scene->ledger.blobs;
    const struct capture agents = store(scene, "agent's"), earlier = store(scene, "earlier");
    struct target targets[] = {
        {"a", agents, earlier}, {"b", agents, earlier}, {"c", agents, earlier}};
    const struct intent intent = {.targets = targets, .count = COUNT_OF(targets)};
    put("a", "agent's");
    put("b", "just now");
    put("c", "agent's");
    assert_int_equal(restore_run(scene->root, blobs, &intent, RESTORE_ALL, NULL), -EAGAIN);
    expect_text("a", "earlier");
    assert_int_equal(restore_run(scene->root, blobs, &intent, RESTORE_BACK, NULL), 0);
    expect_text("a", "agent's");
    assert_int_equal(restore_run(scene->root, blobs, &intent, RESTORE_REST, NULL), 0);
    expect_text("b", "just now");
    expect_text("c", "earlier");
}

static void word_of_a_turn_may_come_after_its_first_change(void **state)
{
    struct scene *scene = *state;
    struct authors authors = {.ledger = &scene->ledger};
    struct finding finding = {.after = store(scene, "x"), .is_change = true};
    const char *const paths[] = {"before", "during", "after"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        finding.path = paths[i];
        finding.first = finding.last = 1000 + 20 * (int64_t)i;
        authors_take(&authors, &finding);
    }
    authors_settle(&authors, 1100);
    authors_end_turn(&authors, authors_begin_turn(&authors, "t", 1010), 1030);
    authors_free(&authors);
    assert_int_equal(scene->ledger.steps.all.count, 3);
    const struct recorded *turn = steps_default(&scene->ledger.steps, true);
    assert_int_equal(turn->edits.count, 1);
    assert_string_equal(CONTAINER_OF(turn->edits.first, struct edit, link)->path, "during");
}

static void so_may_word_of_a_save(void **state)
{
    struct scene *scene = *state;
    struct authors authors = {.ledger = &scene->ledger};
    authors_take(&authors,
                 &(struct finding){.path = "f", .after = store(scene, "x"), .is_change = true});
    authors_claim(&authors, &(struct claim){.path = "f"}, true);
    authors_free(&authors);
    assert_int_equal(steps_find(&scene->ledger.steps, 1)->about.author, AUTHOR_YOU);
}

static void what_appears_during_a_run_of_removals_is_not_yours(void **state)
{
    struct scene *scene = *state;
    struct authors authors = {.ledger = &scene->ledger};
    struct claim claims[] = {{.path = "gone", .kind = IPC_CLAIM_REMOVAL},
                             {.path = "made", .kind = IPC_CLAIM_REMOVAL}};
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        authors_claim(&authors, &claims[i], false);
    const struct capture content = store(scene, "x");
    authors_take(&authors, &(struct finding){.path = "gone", .before = content, .is_change = true});
    authors_take(&authors, &(struct finding){.path = "made", .after = content, .is_change = true});
    authors_free(&authors);
    assert_int_equal(scene->ledger.steps.all.count, 2);
    assert_int_equal(steps_find(&scene->ledger.steps, 1)->about.author, AUTHOR_YOU);
    assert_int_equal(steps_find(&scene->ledger.steps, 2)->about.author, AUTHOR_SANDBOX);
}

#define IN_SCENE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directories_are_ignored_as_by_git),
        IN_SCENE(old_steps_go_and_the_baseline_stays),
        IN_SCENE(steps_and_kept_versions_share_one_bound),
        IN_SCENE(a_newer_ledger_is_refused_untouched),
        IN_SCENE(a_restore_stops_at_a_changed_file_and_can_go_back_or_on),
        IN_SCENE(word_of_a_turn_may_come_after_its_first_change),
        IN_SCENE(so_may_word_of_a_save),
        IN_SCENE(what_appears_during_a_run_of_removals_is_not_yours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
