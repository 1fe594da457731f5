/* A batch takes at most two requests: one upload of all its bodies, and one run of apply.sh. */
#include "client/files/endpoints/plain.h"
#include "client/files/script/script.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/facts.h"

struct running {
    struct plain *plain;
    const struct access *access;
};

static int upload_bodies(struct task *task, const struct running *running,
                         const struct body_source *bodies, struct buf *script, struct error *error)
{
    struct plain *plain = running->plain;
    char *path = plain_transit_path(plain);
    /* The upload belongs to root, so it is readable by all; the store around it is private. */
    int result = endpoints_write(task, plain->sandbox, running->access, path, bodies, 0644, error);
    if (result == 0) {
        plain_assign(script, "staged", path);
    } else if (result == -ECANCELED || sandbox_is_trouble(result)) {
        strings_add(&plain->fragments, path);
    } else {
        /* A refusal is only an errno, and these two say nothing. */
        if (error && (result == -EINVAL || result == -EIO))
            client_notice(sandbox_client(plain->sandbox), "%s", error->text);
        endpoints_delete(task, plain->sandbox, running->access, path, NULL);
        buf_printf(script, "unstored=%d\n", -result);
        result = 0;
    }
    free(path);
    return result;
}

/* What a script that never runs fails to remove goes with its age. */
static void remove_fragments(struct plain *plain, struct buf *script)
{
    for (size_t i = 0; i < plain->fragments.count; i++) {
        plain_assign(script, "fragment", plain->fragments.items[i]);
        buf_append_text(script, "rm -f \"$fragment\"\n");
    }
    strings_free(&plain->fragments);
}

static int run(struct task *task, void *context, const struct body_source *bodies,
               const char *lines, struct buf *out, struct error *error)
{
    const struct running *running = context;
    struct buf script = {0};
    struct shell_result answer = {0};
    int result = plain_begin_script(task, running->plain, running->access, &script, error);
    if (result == 0 && bodies->size > 0)
        result = upload_bodies(task, running, bodies, &script, error);
    if (result == 0) {
        remove_fragments(running->plain, &script);
        buf_append_text(&script, lines);
        result = plain_run_script(task, running->plain, running->access, &script, &answer, error);
    }
    buf_append_text(out, buf_text(&answer.out));
    shell_result_free(&answer);
    buf_free(&script);
    return result;
}

int plain_apply(struct task *task, void *self, const struct access *access,
                struct files_batch *batch, struct error *error)
{
    struct plain *plain = self;
    if (batch->count == 0)
        return 0;
    if (!plain->facts->has_shell) {
        batch->results[0] = (struct file_result){.refusal = ENOTSUP};
        batch->tried = 1;
        return 0;
    }
    const struct script_runner runner = {
        .run = run,
        .context = &(struct running){plain, access},
        .title = sandbox_title(plain->sandbox),
        .size_max = BODY_LIMIT,
        .prunes = !plain->pruned,
    };
    const int result = script_apply(task, &runner, batch, error);
    plain->pruned |= result == 0;
    return result;
}
