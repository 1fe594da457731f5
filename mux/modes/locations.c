#include "mux/modes/locations.h"

#include "core/base/path.h"
#include "mux/modes/location_finder.h"
#include "mux/modes/menu.h"

#include <inttypes.h>

/* The path is $1 and the line $2. Editors that take no +LINE have it behind the path. */
#define EDITOR                                                                                     \
    "e=${VISUAL:-${EDITOR:-vi}}; n=${e%% *}; case ${n##*/} in "                                    \
    "code|code-insiders|codium|cursor|windsurf) set -- --goto \"$1:$2\";; "                        \
    "subl|zed|hx) set -- \"$1:$2\";; "                                                             \
    "*) set -- \"+$2\" \"$1\";; esac; eval \"exec $e\" '\"$@\"'"

/* A path is tried from the program's directory, and then from the root. */
enum { CANDIDATES = 2 };

struct locations {
    struct sandbox *sandbox;
    char *directory;
    struct strings found;
};

struct opening {
    struct ui *ui;
    struct sandbox *sandbox;
    char *candidates[CANDIDATES]; /* below the root; each may be NULL */
    char *line;
    char *mount;
    char *file; /* the first that exists, on the laptop */
};

/* With links followed, since in a trusted sandbox one may lead out to the laptop's own files. */
static void find_file(void *argument)
{
    struct opening *opening = argument;
    char *mount = realpath(opening->mount, NULL);
    for (size_t i = 0; mount && i < CANDIDATES && !opening->file; i++) {
        char *path = opening->candidates[i] ? path_join(mount, opening->candidates[i]) : NULL;
        char *real = path ? realpath(path, NULL) : NULL;
        if (real && path_below(mount, real))
            opening->file = mem_string(real);
        free(real);
        free(path);
    }
    free(mount);
}

static int open_editor(struct task *task, struct opening *opening, struct error *error)
{
    struct layout *layout = opening->ui->layout;
    const char *title = sandbox_title(opening->sandbox);
    opening->mount = layout->mounted_at(task, opening->sandbox);
    if (!opening->mount)
        return error_set(error, ENOENT, "%s is not mounted: `easel mount` brings its files here",
                         title);
    task_offload(task, find_file, opening);
    if (!opening->file || task_is_cancelled(task))
        return error_set(error, ENOENT, "%s has no such file under its root", title);
    const char *const script = EDITOR;
    const struct pane_request request = {
        .sandbox = opening->sandbox,
        .opening = TERMINAL_CREATE,
        .on_laptop = true,
        .command =
            (const char *[]){"sh", "-c", script, "easel", opening->file, opening->line, NULL},
    };
    return window_open_pane(layout, &request, &(struct placement){0}, error);
}

static void edit(struct task *task, void *argument)
{
    struct opening *opening = argument;
    struct error error;
    if (open_editor(task, opening, &error) < 0 && !task_is_cancelled(task))
        messages_show(opening->ui->display, "%s", error.text);
    for (size_t i = 0; i < CANDIDATES; i++)
        free(opening->candidates[i]);
    free(opening->line);
    free(opening->mount);
    free(opening->file);
    free(opening);
}

void locations_edit(struct ui *ui, struct sandbox *sandbox, const char *path, uint64_t line)
{
    const struct opening opening = {.ui = ui,
                                    .sandbox = sandbox,
                                    .candidates = {mem_string(path)},
                                    .line = mem_format("%" PRIu64, line)};
    task_group_spawn(ui->display->jobs, edit, mem_copy(&opening, sizeof(opening)));
}

static void fill(struct ui *ui, struct menu *menu, void *context)
{
    struct locations *locations = context;
    for (size_t i = 0; i < locations->found.count; i++) {
        struct menu_entry entry = {.item = locations, .number = i};
        line_add(&entry.line, TONE_PLAIN, " %s", locations->found.items[i]);
        menu_add(menu, entry);
    }
}

static bool take(struct ui *ui, const struct menu_entry *entry, uint32_t chord)
{
    if (!entry || chord != VT_KEY_ENTER)
        return false;
    const struct locations *locations = entry->item;
    const char *root = sandbox_settings(locations->sandbox)->root;
    const char *location = locations->found.items[entry->number];
    const char *colon = strrchr(location, ':');
    char *path = mem_copy(location, (size_t)(colon - location));
    const struct opening opening = {
        .ui = ui,
        .sandbox = locations->sandbox,
        .candidates = {location_finder_resolve(root, locations->directory, path),
                       location_finder_resolve(root, root, path)},
        .line = mem_string(colon + 1),
    };
    task_group_spawn(ui->display->jobs, edit, mem_copy(&opening, sizeof(opening)));
    free(path);
    menu_close(ui);
    return true;
}

static void release(void *context)
{
    struct locations *locations = context;
    strings_free(&locations->found);
    free(locations->directory);
    free(locations);
}

void locations_show(struct ui *ui, struct pane *pane)
{
    static const struct menu_kind KIND = {
        .title = "Files",
        .hints = "Enter opens it in your editor   / filters   q closes",
        .when_empty = "The pane shows no path:line.",
        .fill = fill,
        .take = take,
        .release = release,
    };
    const struct vt_screen *screen = terminal_screen(pane->terminal);
    struct buf text = {0};
    for (int y = 0; y < screen->rows; y++) {
        vt_row_append_text(screen->lines[y], 0, screen->columns, &text);
        buf_append_text(&text, screen->lines[y]->wrapped ? "" : "\n");
    }
    struct locations *locations = MEM_NEW(struct locations);
    char *directory = pane_sandbox_directory(pane);
    *locations = (struct locations){.sandbox = pane->sandbox,
                                    .directory = directory ? directory : mem_string("/")};
    location_finder_list(buf_text(&text), &locations->found);
    buf_free(&text);
    menu_open(ui, &KIND, locations, pane);
}
