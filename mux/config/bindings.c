#include "mux/config/bindings.h"

#include <strings.h>

#include "core/base/text.h"

/* In the order of the help. They are tmux's, and easel's own on keys that tmux leaves free. */
static const struct {
    const char *key;
    const char *command;
    bool repeats;
} DEFAULTS[] = {
    {"s", "choose-sandbox", false},
    {"a", "next-waiting", false},
    {"A", "inbox", false},
    {"v", "review", false},
    {"H", "allow-host", false},
    {"U", "choose-url", false},
    {"F", "choose-file", false},
    {"P", "choose-port", false},
    {"O", "open-offer", false},
    {"N", "dismiss-offer", false},
    {"V", "upload-image", false},
    {"d", "detach-client", false},
    {"c", "new-window", false},
    {"n", "next-window", false},
    {"p", "previous-window", false},
    {"l", "last-window", false},
    {"w", "choose-window", false},
    {",", "rename-window", false},
    {"%", "split-window -h", false},
    {"\"", "split-window -v", false},
    {"o", "select-pane -t +", false},
    {"z", "resize-pane -Z", false},
    {"x", "confirm-before kill-pane", false},
    {"[", "copy-mode", false},
    {"]", "paste-buffer", false},
    {":", "command-prompt", false},
    {"?", "list-keys", false},
    {"u", "discard-input", false},
    {"R", "respawn-pane", false},
    {"X", "detach-pane", false},
    {"M-n", "next-waiting", false},
    {"0", "select-window -t 0", false},
    {"1", "select-window -t 1", false},
    {"2", "select-window -t 2", false},
    {"3", "select-window -t 3", false},
    {"4", "select-window -t 4", false},
    {"5", "select-window -t 5", false},
    {"6", "select-window -t 6", false},
    {"7", "select-window -t 7", false},
    {"8", "select-window -t 8", false},
    {"9", "select-window -t 9", false},
    {"'", "select-window", false},
    {".", "move-window", false},
    {"&", "confirm-before kill-window", false},
    {"Up", "select-pane -U", true},
    {"Down", "select-pane -D", true},
    {"Left", "select-pane -L", true},
    {"Right", "select-pane -R", true},
    {";", "last-pane", false},
    {"q", "display-panes", false},
    {"C-Up", "resize-pane -U", true},
    {"C-Down", "resize-pane -D", true},
    {"C-Left", "resize-pane -L", true},
    {"C-Right", "resize-pane -R", true},
    {"M-Up", "resize-pane -U 5", true},
    {"M-Down", "resize-pane -D 5", true},
    {"M-Left", "resize-pane -L 5", true},
    {"M-Right", "resize-pane -R 5", true},
    {"{", "swap-pane -U", false},
    {"}", "swap-pane -D", false},
    {"C-o", "rotate-window", false},
    {"M-o", "rotate-window -D", false},
    {"!", "break-pane", false},
    {"Space", "next-layout", false},
    {"M-1", "select-layout even-horizontal", false},
    {"M-2", "select-layout even-vertical", false},
    {"M-3", "select-layout main-horizontal", false},
    {"M-4", "select-layout main-vertical", false},
    {"M-5", "select-layout tiled", false},
    {"PageUp", "copy-mode -u", false},
    {"S", "choose-tree", false},
    {"(", "switch-client -p", false},
    {")", "switch-client -n", false},
    {"L", "switch-client -l", false},
    {"$", "rename-session", false},
    {"f", "find-window", false},
    {"~", "show-messages", false},
    {"i", "display-message", false},
    {"r", "refresh-client", false},
    {"C-z", "suspend-client", false},
};

static void append(struct bindings *bindings, struct binding binding)
{
    bindings->items = mem_grow(bindings->items, &bindings->capacity, bindings->count + 1,
                               sizeof(*bindings->items));
    binding.table = mem_string(binding.table);
    binding.command = mem_string(binding.command);
    bindings->items[bindings->count++] = binding;
}

void bindings_add_defaults(struct bindings *bindings)
{
    for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++) {
        struct binding binding = {.table = BINDINGS_PREFIX,
                                  .command = (char *)DEFAULTS[i].command,
                                  .repeats = DEFAULTS[i].repeats};
        vt_key_parse(DEFAULTS[i].key, &binding.key);
        append(bindings, binding);
    }
}

static void drop(struct bindings *bindings, size_t index)
{
    struct binding *old = &bindings->items[index];
    free(old->table);
    free(old->command);
    memmove(old, old + 1, (--bindings->count - index) * sizeof(*old));
}

void bindings_free(struct bindings *bindings)
{
    while (bindings->count > 0)
        drop(bindings, bindings->count - 1);
    free(bindings->items);
}

void bindings_clear(struct bindings *bindings, const char *table)
{
    for (size_t i = bindings->count; i-- > 0;) {
        if (text_equals(bindings->items[i].table, table))
            drop(bindings, i);
    }
}

const struct binding *bindings_find(const struct bindings *bindings, struct vt_key key,
                                    const char *table)
{
    for (size_t i = 0; i < bindings->count; i++) {
        if (bindings_same_key(bindings->items[i].key, key) &&
            text_equals(bindings->items[i].table, table))
            return &bindings->items[i];
    }
    return NULL;
}

bool bindings_is_nothing(const char *command)
{
    return !*command || strcasecmp(command, "none") == 0;
}

void bindings_set(struct bindings *bindings, const struct binding *binding)
{
    const struct binding *old = bindings_find(bindings, binding->key, binding->table);
    if (old)
        drop(bindings, (size_t)(old - bindings->items));
    if (!bindings_is_nothing(binding->command))
        append(bindings, *binding);
    else if (text_starts_with(binding->table, BINDINGS_COPY_EMACS))
        append(bindings, (struct binding){binding->key, binding->table, false, ""});
}

int bindings_parse_key(const char *name, struct vt_key *key, struct error *error)
{
    struct vt_key parsed = BINDINGS_DRAG_END;
    if (!text_equals(name, "MouseDragEnd1Pane") && !vt_key_parse(name, &parsed))
        return error_set(error, EINVAL, "'%s' is not a key: write it as a, C-a, M-Left or F5",
                         name);
    *key = parsed;
    return 0;
}
