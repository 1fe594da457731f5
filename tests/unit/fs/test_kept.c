/* The stores of conflicts and of saves. */
#include "tests/unit/unit.h"

#include "core/base/file.h"
#include "fs/store/saves.h"

#include <fcntl.h>
#include <glob.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct conflict_owner box = {"local", "id-1", "box"}, other = {"local", "id-2", "two"};

static int enter_folder(void **state)
{
    char *top = mem_string("/tmp/easel-test-XXXXXX");
    *state = top;
    return mkdtemp(top) && chdir(top) == 0 ? setenv("XDG_STATE_HOME", top, 1) : -1;
}

static int remove_folder(void **state)
{
    const int result = file_remove_tree(*state, NULL);
    free(*state);
    return result;
}

static const char *make_file(const char *path, const char *text)
{
    assert_int_equal(file_replace(path, text, strlen(text), NULL), 0);
    return path;
}

static void assert_holds(const char *path, const char *text)
{
    struct buf content = {0};
    assert_int_equal(file_read(path, 4096, &content, NULL), 0);
    assert_string_equal(buf_text(&content), text);
    buf_free(&content);
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void a_conflict_keeps_its_kind_and_base_until_it_is_dropped(void **state)
{
    struct conflict made =
        conflicts_describe(box, CONFLICT_OVERWRITTEN, "f", (struct files_kept_id){1, 2});
    make_file("body", "lost");
    make_file("base", "first");
    for (int again = 0; again < 2; again++)
        assert_int_equal(conflicts_record_with_base(&made, "body", "base", NULL), 0);
    struct conflicts all = {0};
    assert_int_equal(conflicts_read(&all, NULL), 0);
    assert_int_equal(all.count, 1);
    assert_string_equal(conflicts_kind_name(all.items[0].kind), "overwritten");
    char *body = conflicts_body_path(made.id), *base = conflicts_base_path(made.id);
    assert_holds(body, "lost");
    assert_holds(base, "first");
    assert_true(conflicts_take_news(made.id));
    assert_false(conflicts_take_news(made.id));
    assert_int_equal(conflicts_drop(made.id, NULL), 0);
    assert_int_equal(count_files("easel/conflicts/*"), 0);
    free(body);
    free(base);
    conflicts_free(&all);
    conflict_free(&made);
}

static void keep_text(struct saves *saves, struct conflict_owner owner, const char *path,
                      const char *text, uint64_t hash)
{
    saves_keep(saves, owner, path, make_file("body", text), strlen(text), hash);
    unlink("body");
}

static void keep_zeros(struct saves *saves, const char *path, uint64_t size)
{
    assert_int_equal(truncate(make_file("body", ""), (off_t)size), 0);
    saves_keep(saves, box, path, "body", size, 1);
    saves_flush(saves);
}

/* As another process sees them. */
static void assert_listed(enum saves_choice choice, const char *expected)
{
    struct saves *saves = saves_new();
    struct conflicts found = {0};
    struct buf paths = {0};
    assert_int_equal(saves_list(saves, choice, &found, NULL), 0);
    for (size_t i = 0; i < found.count; i++)
        buf_printf(&paths, "%s%s", i ? " " : "", found.items[i].path);
    assert_string_equal(buf_text(&paths), expected);
    buf_free(&paths);
    conflicts_free(&found);
    saves_free(saves);
}

static void change_index(const char *statement)
{
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open("easel/saves/index.db", &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, statement, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static void a_save_is_found_by_content_and_listed_once_replaced(void **state)
{
    struct saves *saves = saves_new();
    assert_int_equal(saves_open(saves, 3, 1), -ENOENT);
    assert_false(saves_make_space(saves));
    assert_int_equal(count_files("easel"), 0);
    keep_text(saves, box, "a", "one", 1);
    keep_text(saves, box, "b", "one", 1);
    keep_text(saves, other, "c", "two", 2);
    keep_text(saves, box, ".git/index", "no", 3);
    keep_text(saves, box, "sub/.git/index", "no", 3);
    keep_zeros(saves, "large", SAVES_FILE_MAX + 1);
    char text[4] = "";
    const int fd = saves_open(saves, 3, 2);
    assert_int_equal(read(fd, text, 3), 3);
    assert_string_equal(text, "two");
    close(fd);
    assert_listed(SAVES_ALL, "a b c");
    saves_note_replaced(saves, box, "a", 1);
    saves_note_replaced(saves, box, "c", 2);
    assert_listed(SAVES_REPLACED, "a");
    saves_note_replaced(saves, other, "renamed", 2);
    keep_text(saves, box, "a", "one", 1);
    saves_free(saves);
    assert_listed(SAVES_REPLACED, "renamed");
    assert_listed(SAVES_ALL, "b renamed a");
}

static void a_save_reads_as_it_was_though_its_file_has_grown(void **state)
{
    struct saves *saves = saves_new();
    struct conflicts found = {0};
    saves_keep(saves, box, "log", make_file("body", "one two"), 3, 1);
    assert_int_equal(saves_list(saves, SAVES_ALL, &found, NULL), 0);
    const int fd = open("copy", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(saves_read(saves, &found.items[0], fd, NULL), 0);
    assert_holds("copy", "one");
    assert_int_equal(saves_drop(saves, &found.items[0], NULL), 0);
    assert_int_equal(saves_read(saves, &found.items[0], fd, NULL), -ENOENT);
    assert_listed(SAVES_ALL, "");
    close(fd);
    conflicts_free(&found);
    saves_free(saves);
}

static void the_oldest_saves_go_for_size_and_for_space(void **state)
{
    struct saves *saves = saves_new();
    for (char name[] = "a"; *name <= 'e'; ++*name)
        keep_zeros(saves, name, SAVES_FILE_MAX);
    assert_int_equal(count_files("easel/saves/files/*"), 4);
    assert_listed(SAVES_ALL, "b c d e");
    assert_true(saves_make_space(saves));
    assert_listed(SAVES_ALL, "c d e");
    while (saves_make_space(saves))
        continue;
    assert_int_equal(count_files("easel/saves/files/*"), 0);
    saves_free(saves);
}

static void appending_to_a_large_file_drives_out_no_other_save(void **state)
{
    struct saves *saves = saves_new();
    keep_text(saves, box, "a", "one", 1);
    assert_int_equal(truncate(make_file("log", ""), SAVES_FILE_MAX), 0);
    for (uint64_t left = 6; left > 0; left--)
        saves_keep(saves, box, "log", "log", SAVES_FILE_MAX - left, left);
    saves_free(saves);
    assert_listed(SAVES_ALL, "a log log log log log log");
}

static void saves_go_after_a_week_and_so_do_the_files_of_a_killed_mount(void **state)
{
    struct saves *saves = saves_new();
    keep_text(saves, box, "old", "one", 1);
    const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    utimensat(AT_FDCWD, make_file("recent", "two"), long_ago, 0);
    saves_keep(saves, box, "recent", "recent", 3, 2);
    saves_free(saves);
    utimensat(AT_FDCWD, make_file("easel/saves/files/0000000000000001", "x"), long_ago, 0);
    make_file("easel/saves/files/0000000000000002", "not flushed yet");
    change_index("UPDATE saves SET time = time - iif(path = 'old', 169, 167) * 3600000;"
                 "UPDATE facts SET swept = 0");
    assert_listed(SAVES_ALL, "recent");
    assert_int_equal(count_files("easel/saves/files/*"), 2);
    assert_int_equal(count_files("easel/saves/files/0000000000000002"), 1);
}

static void saves_of_a_newer_format_are_left_untouched(void **state)
{
    struct saves *saves = saves_new();
    keep_text(saves, box, "a", "one", 1);
    saves_free(saves);
    change_index("PRAGMA user_version = 2");
    saves = saves_new();
    keep_text(saves, box, "b", "two", 2);
    assert_false(saves_make_space(saves));
    assert_int_equal(saves_list(saves, SAVES_ALL, &(struct conflicts){0}, NULL), -EPROTONOSUPPORT);
    saves_free(saves);
    assert_int_equal(count_files("easel/saves/files/*"), 1);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_conflict_keeps_its_kind_and_base_until_it_is_dropped),
        IN_FOLDER(a_save_is_found_by_content_and_listed_once_replaced),
        IN_FOLDER(a_save_reads_as_it_was_though_its_file_has_grown),
        IN_FOLDER(the_oldest_saves_go_for_size_and_for_space),
        IN_FOLDER(appending_to_a_large_file_drives_out_no_other_save),
        IN_FOLDER(saves_go_after_a_week_and_so_do_the_files_of_a_killed_mount),
        IN_FOLDER(saves_of_a_newer_format_are_left_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
