#include "client/terminals/terminal_internal.h"
#include "core/base/random.h"
#include "core/term/pacer.h"
#include "core/term/sync.h"

#include <stdio.h>

#define DOUBT "the link was lost before the sandbox answered, so the outcome is unknown"

void terminal_announce(struct terminal *terminal)
{
    if (terminal->changed)
        terminal->changed(terminal->context);
}

/* The host forgets it with each route, and a change during an outage is not worth holding. */
static void tell_focus(struct terminal *terminal)
{
    if (terminal->state != TERMINAL_LIVE || terminal->deaf ||
        terminal->focused == terminal->told_focused)
        return;
    terminal->told_focused = terminal->focused;
    inputs_add(terminal, &(struct vt_input){.kind = VT_INPUT_FOCUS, .focused = terminal->focused});
}

void terminal_become(struct terminal *terminal, enum terminal_state state, const char *problem)
{
    problem = problem ? problem : "";
    if (terminal->state == TERMINAL_GONE ||
        (state == terminal->state && strcmp(problem, terminal->problem.text) == 0))
        return;
    terminal->state = state;
    error_format(&terminal->problem, EIO, "%s", problem);
    if (state == TERMINAL_GONE || state == TERMINAL_ENDED || state == TERMINAL_EXITED)
        inputs_confirm(terminal, UINT64_MAX);
    tell_focus(terminal);
    terminal_announce(terminal);
}

void terminal_post(struct terminal *terminal, struct buf *message)
{
    if (terminal->post)
        terminal->post(terminal->route, message);
    buf_free(message);
}

static void post_numbers(struct terminal *terminal, const uint64_t *numbers, size_t count)
{
    struct buf message = {0};
    for (size_t i = 0; i < count; i++)
        pack_number(&message, numbers[i]);
    terminal_post(terminal, &message);
}

void terminal_acknowledge(struct terminal *terminal)
{
    for (; terminal->unacknowledged > 0; terminal->unacknowledged--)
        post_numbers(terminal, (const uint64_t[]){TERM_ACK}, 1);
}

static void post_kill(struct terminal *terminal)
{
    if (terminal->wants_kill && terminal->naming != NAMING_DOUBTED)
        post_numbers(terminal, (const uint64_t[]){TERM_KILL}, 1);
}

void terminal_set_route(struct terminal *terminal, void (*post)(void *, const struct buf *),
                        void *route)
{
    terminal->post = post;
    terminal->route = route;
    terminal->unacknowledged = 0;
    if (terminal->naming == NAMING_EAGER && post)
        terminal->first_asked = clock_wall_ms();
    else if (terminal->naming == NAMING_EAGER)
        terminal->naming = NAMING_DOUBTED;
    inputs_rewind(terminal);
    inputs_flush(terminal);
    post_kill(terminal);
    if (terminal->wants_clearing)
        terminal_clear_history(terminal);
    if (terminal->tapper)
        post_numbers(terminal, (const uint64_t[]){TERM_TAP, 1}, 2);
    if (terminal->scrollback)
        scrollback_ask_again(terminal->scrollback);
}

/* A terminal keeps its name, so one that is older than the first request is the one that it met. */
static void settle_naming(struct terminal *terminal, int64_t age_ms)
{
    const bool was_doubted = terminal->naming == NAMING_DOUBTED;
    if (was_doubted && age_ms <= llabs(clock_wall_ms() - terminal->first_asked)) {
        terminal_become(terminal, TERMINAL_GONE, DOUBT);
        return;
    }
    terminal->naming = NAMING_CAUTIOUS;
    if (was_doubted)
        post_kill(terminal);
}

/* From here on the terminal is that one or none: a namesake never gets its input. */
static bool receive_opened(struct terminal *terminal, struct unpack *in)
{
    unpack_number(in);
    uint64_t epoch = unpack_number(in);
    uint64_t id = unpack_number(in);
    const int64_t age_ms = in->left > 0 ? (int64_t)unpack_at_most(in, INT64_MAX) : 0;
    if (in->failed || id == 0 || (terminal->open.id != 0 && id != terminal->open.id))
        return false;
    settle_naming(terminal, age_ms);
    if (terminal->state == TERMINAL_GONE)
        return true;
    terminal->open.epoch = epoch;
    terminal->open.id = id;
    term_open_free(&terminal->open);
    inputs_flush(terminal);
    /* An earlier word on it may just have been sent again. */
    if (terminal->told_focused)
        terminal->told_focused = !terminal->focused;
    tell_focus(terminal);
    return true;
}

static bool receive_frame(struct terminal *terminal, const struct unpack *in)
{
    if (!sync_apply(&terminal->screen, &terminal->status, in->at, in->left))
        return false;
    terminal->unacknowledged = SMALLER(terminal->unacknowledged + 1, PACER_FRAMES_MAX);
    terminal->painted = true;
    terminal->has_echo |= sync_find_echo(in->at, in->left, &terminal->echo);
    predictor_frame(terminal->predictor, &terminal->screen, &terminal->echo, clock_ms());
    if (terminal->status.activity == TERM_EXITED)
        terminal_become(terminal, TERMINAL_EXITED, NULL);
    else if (terminal->state != TERMINAL_ENDED && terminal->reachable)
        terminal_become(terminal, TERMINAL_LIVE, NULL);
    return true;
}

/* The shortest counts at once, since a busy machine only ever adds to it. */
static void receive_taken(struct terminal *terminal, uint64_t number)
{
    enum { SMOOTHING = 4 };
    const struct pending_input *oldest =
        LIST_ITEM(terminal->inputs.first, struct pending_input, link);
    if (oldest && oldest->sent != 0 && oldest->number <= number) {
        const int64_t took = LARGER(clock_ms() - oldest->sent - TERM_ECHO_WAIT_MS, 1);
        const int64_t known = terminal->round_trip_ms;
        terminal->round_trip_ms =
            known == 0 || took < known ? took : known + (took - known + SMOOTHING - 1) / SMOOTHING;
    }
    predictor_taken(terminal->predictor, number, clock_ms());
    inputs_confirm(terminal, number);
}

static void receive_output(const struct terminal *terminal, struct unpack *in)
{
    const bool follows_gap = unpack_number(in) != 0;
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(in, &length);
    if (terminal->tapper)
        terminal->tapper(terminal->tapper_context, bytes, length, follows_gap);
}

static void receive_refusal(struct terminal *terminal, struct unpack *in)
{
    char text[ERROR_TEXT_SIZE];
    terminal->killed = unpack_number(in) == TERM_REFUSAL_KILLED;
    term_unpack_shown(in, text, sizeof(text));
    terminal_become(terminal, TERMINAL_GONE, terminal->naming == NAMING_DOUBTED ? DOUBT : text);
}

bool terminal_receive(struct terminal *terminal, const struct buf *message)
{
    struct unpack in = unpack_start(message->data, message->length);
    uint64_t type = unpack_number(&in);
    bool valid = true;
    if (type == TERM_OPENED)
        valid = receive_opened(terminal, &in);
    else if (type == TERM_FRAME)
        valid = receive_frame(terminal, &in);
    else if (type == TERM_TAKEN)
        receive_taken(terminal, unpack_number(&in));
    else if (type == TERM_OUTPUT)
        receive_output(terminal, &in);
    else if (type == TERM_LINES && terminal->scrollback)
        valid = scrollback_receive(terminal->scrollback, &in);
    else if (type == TERM_REFUSED)
        receive_refusal(terminal, &in);
    if (!valid || in.failed)
        terminal_become(terminal, TERMINAL_GONE,
                        "the sandbox sent a malformed screen; attach again to retry");
    terminal_announce(terminal);
    return terminal->state != TERMINAL_GONE;
}

static size_t command_size(const struct strings *command)
{
    size_t size = 0;
    for (size_t i = 0; i < command->count; i++)
        size += strlen(command->items[i]) + 1;
    return size;
}

static void run(struct task *task, void *argument)
{
    struct terminal *terminal = argument;
    if (terminal->misnamed)
        terminal_become(terminal, TERMINAL_GONE, TERM_NAME_RULE);
    else if (command_size(&terminal->open.command) > TERM_COMMAND_MAX)
        terminal_become(terminal, TERMINAL_GONE, "the command is over 1 MiB; put it in a script");
    else if (terminal->locate)
        laptop_run(task, terminal);
    else if (persistent_run(task, terminal) == -ENOTSUP)
        temporary_run(task, terminal);
}

static struct term_open request_of(const struct terminal_options *options)
{
    struct term_open open = {
        .may_attach = options->opening != TERMINAL_CREATE,
        .may_create = options->opening != TERMINAL_ATTACH,
        .id = options->id,
        .writer = random_u64() | 1,
        .columns = LARGER(options->columns, 0),
        .rows = LARGER(options->rows, 0),
        .visible = true,
        .colors = options->colors,
        .history_lines = LARGER(options->history_lines, 0),
    };
    snprintf(open.name, sizeof(open.name), "%s", options->name ? options->name : "");
    if (options->directory && strlen(options->directory) <= TERM_CWD_MAX)
        open.directory = mem_string(options->directory);
    strings_add_all(&open.command, (char *const *)options->command);
    return open;
}

struct terminal *terminal_open(struct sandbox *sandbox, const struct terminal_options *options)
{
    struct terminal *terminal = MEM_NEW(struct terminal);
    terminal->sandbox = sandbox;
    terminal->changed = options->changed;
    terminal->context = options->context;
    terminal->open = request_of(options);
    if (terminal->open.may_create)
        rules_add_all(&terminal->open.rules, &client_settings(sandbox_client(sandbox))->rules);
    terminal->wants_wake = options->wakes;
    terminal->naming = options->is_eager ? NAMING_EAGER : NAMING_CAUTIOUS;
    terminal->predictor = predictor_new();
    terminal->locate = options->locate;
    terminal->temporary = options->locate != NULL;
    terminal->shell = mem_string(options->shell);
    terminal->misnamed = options->name && !term_name_is_valid(options->name);
    terminal->status.id = options->id;
    if (!terminal->misnamed)
        memcpy(terminal->status.name, terminal->open.name, sizeof(terminal->status.name));
    vt_screen_init(&terminal->screen, options->columns, options->rows);
    terminal->tasks = task_group_new(client_loop(sandbox_client(sandbox)));
    task_group_spawn(terminal->tasks, run, terminal);
    return terminal;
}

void terminal_close(struct task *task, struct terminal *terminal)
{
    if (!terminal)
        return;
    terminal->changed = NULL;
    task_group_close(task, terminal->tasks);
    inputs_confirm(terminal, UINT64_MAX);
    term_open_free(&terminal->open);
    vt_screen_free(&terminal->screen);
    predictor_free(terminal->predictor);
    free(terminal->shell);
    free(terminal);
}

static void want_wake(struct terminal *terminal)
{
    terminal->wants_wake |= !terminal->reachable;
    condition_signal(&terminal->wanted);
}

void terminal_kill(struct terminal *terminal)
{
    terminal->wants_kill = true;
    post_kill(terminal);
    want_wake(terminal);
}

int terminal_check_open(const struct terminal *terminal, struct error *error)
{
    if (terminal->state == TERMINAL_EXITED)
        return error_set(error, EPIPE, "the program has exited, with status %d",
                         terminal->status.exit_status);
    if (terminal->state == TERMINAL_GONE)
        return error_set(error, EPIPE, "%s", terminal->problem.text);
    return 0;
}

int terminal_send(struct terminal *terminal, const struct vt_input *input, struct error *error)
{
    bool typed = term_input_is_typed(input);
    if (terminal_check_open(terminal, error) < 0)
        return -EPIPE;
    if (input->size > VT_PASTE_MAX)
        return error_set(error, EMSGSIZE, "the text is over %d bytes; copy it in as a file",
                         VT_PASTE_MAX);
    if (terminal->input_bytes + input->size > TERMINAL_HELD_MAX)
        return error_set(error, ENOBUFS, "too much input is waiting for the sandbox already");
    if (input->kind == VT_INPUT_FOCUS) {
        terminal->focused = input->focused;
        tell_focus(terminal);
    } else if (!terminal->deaf &&
               (input->kind != VT_INPUT_MOUSE || terminal->state == TERMINAL_LIVE)) {
        inputs_add(terminal, input);
    }
    if (typed && !terminal->reachable)
        want_wake(terminal);
    return 0;
}

bool terminal_predict(struct terminal *terminal, struct prediction *prediction)
{
    return terminal->state == TERMINAL_LIVE &&
           predictor_predict(terminal->predictor, clock_ms(), prediction);
}

int64_t terminal_round_trip_ms(const struct terminal *terminal)
{
    return terminal->round_trip_ms;
}

int terminal_check_recent(const struct terminal *terminal, struct error *error)
{
    if (terminal->painted && !terminal->has_echo)
        return error_set(error, ENOTSUP,
                         "an older easel holds this terminal: a new one can do that");
    return 0;
}

void terminal_clear_history(struct terminal *terminal)
{
    terminal->wants_clearing = !terminal->post;
    post_numbers(terminal, (const uint64_t[]){TERM_CLEAR_HISTORY}, 1);
}

void terminal_tap(struct terminal *terminal, terminal_tapper *tapper, void *context)
{
    terminal->tapper = tapper;
    terminal->tapper_context = context;
    post_numbers(terminal, (const uint64_t[]){TERM_TAP, tapper != NULL}, 2);
}

void terminal_resize(struct terminal *terminal, int columns, int rows)
{
    vt_screen_clamp_size(&columns, &rows);
    if (columns == terminal->open.columns && rows == terminal->open.rows)
        return;
    terminal->open.columns = columns;
    terminal->open.rows = rows;
    post_numbers(terminal, (const uint64_t[]){TERM_RESIZE, (uint64_t)columns, (uint64_t)rows}, 3);
}

void terminal_set_colors(struct terminal *terminal, const struct vt_colors *colors)
{
    terminal->open.colors = *colors;
    struct buf message = {0};
    pack_number(&message, TERM_COLORS);
    term_pack_colors(&message, colors);
    terminal_post(terminal, &message);
}

void terminal_set_visible(struct terminal *terminal, bool visible)
{
    if (visible == terminal->open.visible)
        return;
    terminal->open.visible = visible;
    post_numbers(terminal, (const uint64_t[]){TERM_VISIBLE, visible}, 2);
}

const struct vt_screen *terminal_screen(const struct terminal *terminal)
{
    return &terminal->screen;
}

enum terminal_state terminal_state(const struct terminal *terminal)
{
    return terminal->state;
}

const struct term_status *terminal_status(const struct terminal *terminal)
{
    return &terminal->status;
}

const char *terminal_problem(const struct terminal *terminal)
{
    return terminal->problem.text;
}

bool terminal_is_temporary(const struct terminal *terminal)
{
    return terminal->temporary;
}

bool terminal_was_killed(const struct terminal *terminal)
{
    return terminal->killed;
}
