#include "tests/unit/unit.h"

#include "core/base/buf.h"
#include "core/base/map.h"
#include "fs/model/contain.h"
#include "fs/model/tree.h"

#include <stdio.h>
#include <string.h>

static void links_read_as_the_rules_say(void **state)
{
    const struct {
        const char *target;
        size_t depth;
        const char *shown;
    } cases[] = {
        {"a/b", 0, "a/b"},         {"../a", 1, "../a"},     {"..//../.", 2, "..//../."},
        {"..a/b..", 0, "..a/b.."}, {"/w", 0, "."},          {"/w/", 2, "../.."},
        {"/w//a", 0, "a"},         {"/w/a/b", 1, "../a/b"}, {"..", 0, NULL},
        {"../..", 1, NULL},        {"./../b", 5, NULL},     {"a/../b", 5, NULL},
        {"../a/..", 5, NULL},      {"/", 0, NULL},          {"/wx", 0, NULL},
        {"/w/../w/a", 3, NULL},    {"/w/a/..", 3, NULL},    {"//etc", 0, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *shown = contain_target("/w", cases[i].target, cases[i].depth);
        if (cases[i].shown)
            assert_string_equal(shown, cases[i].shown);
        else
            assert_null(shown);
        free(shown);
    }
}

/* Any name on the way may be a link to the root, the worst place to climb from. */
static void no_link_that_can_be_read_leads_out(void **state)
{
    const char *const parts[] = {"..", "..", ".", "", "a", "w"};
    uint64_t seed = 1;
    size_t readable = 0;
    for (int round = 0; round < 20000; round++) {
        struct buf target = {0};
        for (uint64_t i = 0, count = 1 + unit_random(&seed, 5); i < count; i++)
            buf_printf(&target, "%s%s", i ? "/" : "", parts[unit_random(&seed, COUNT_OF(parts))]);
        size_t depth = unit_random(&seed, 4);
        char *shown = contain_target("/w", buf_text(&target), depth), *rest = shown;
        readable += shown != NULL;
        assert_true(!shown || shown[0] != '/');
        for (const char *part; (part = strsep(&rest, "/"));) {
            if (strcmp(part, "..") == 0)
                assert_true(depth-- > 0);
            else if (*part && strcmp(part, ".") != 0)
                depth = 0;
        }
        free(shown);
        buf_free(&target);
    }
    assert_true(readable > 5000);
}

static struct node *make(struct node *directory, const char *name, enum file_type type,
                         uint64_t inode)
{
    return tree_create(tree_name(directory, name), type, inode);
}

static void a_readdir_sees_each_lasting_name_once(void **state)
{
    enum { NAMES = 300 };
    struct tree tree;
    tree_init(&tree, 1, NULL);
    char name[16];
    for (int i = 0; i < NAMES; i++) {
        snprintf(name, sizeof name, "%d", i);
        make(tree.root, name, FILE_REGULAR, 0);
    }
    int seen[NAMES] = {0};
    uint64_t seed = 2, cookie = 0;
    for (const struct dentry *at; (at = tree_after_cookie(tree.root, cookie));) {
        cookie = at->cookie;
        seen[strtol(at->name, NULL, 10)]++;
        snprintf(name, sizeof name, "%d", (int)unit_random(&seed, NAMES / 2) * 2);
        if (tree_child(tree.root, name))
            tree_unbind(tree_find(tree.root, name));
        tree_after_cookie(tree.root, unit_random(&seed, NAMES)); /* another reader */
        tree_sweep(&tree, UINT64_MAX);
    }
    for (int i = 0; i < NAMES; i++)
        assert_in_range(seen[i], i % 2, 1);
    tree_free(&tree);
}

static void inode_numbers_are_unique_and_nodes_go_with_their_last_user(void **state)
{
    struct tree tree;
    tree_init(&tree, 1, NULL);
    struct node *directory = make(tree.root, "d", FILE_DIRECTORY, 7);
    struct node *file = make(directory, "f", FILE_REGULAR, 7);
    assert_int_equal((uint32_t)directory->number, 7);
    assert_int_not_equal(file->number, directory->number);
    char *path = tree_path(file);
    assert_string_equal(path, "d/f");
    free(path);

    file->lookups = 1;
    tree_claim(file->names);
    struct dentry *claimed = file->names;
    tree_unbind(claimed);
    tree_unbind(directory->names);
    tree_sweep(&tree, UINT64_MAX);
    assert_int_equal(map_count(tree.by_number), 3);
    tree_forget(file, 1);
    tree_unclaim(claimed);
    tree_sweep(&tree, UINT64_MAX);
    assert_int_equal(map_count(tree.by_number), 1);
    assert_int_equal(tree.weight, 0);
    tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_read_as_the_rules_say),
        cmocka_unit_test(no_link_that_can_be_read_leads_out),
        cmocka_unit_test(a_readdir_sees_each_lasting_name_once),
        cmocka_unit_test(inode_numbers_are_unique_and_nodes_go_with_their_last_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
