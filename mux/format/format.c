#include "mux/format/format.h"

#include "mux/format/modifier.h"

#include <string.h>

#define SHELL_SPECIALS "$`\\\"';&|<>(){}[]*?!#~\n"

enum { DEPTH_MAX = 32, STEPS_MAX = 10000 };

enum use { AS_TEXT, AS_STYLED, AS_SHELL, AS_ANSWER };

struct expansion {
    const struct format_source *source;
    enum use use;
    struct buf out;
    struct strings *variables; /* for a shell */
    const char *rest;          /* of the format, after the field that is being expanded */
    bool has_foreign;
    int depth;
    int *steps; /* options can name each other */
};

static const char *const ALIASES[128] = {
    ['D'] = "pane_id",      ['F'] = "window_flags", ['H'] = "host",
    ['h'] = "host_short",   ['I'] = "window_index", ['P'] = "pane_index",
    ['S'] = "session_name", ['T'] = "pane_title",   ['W'] = "window_name",
};

static void expand(struct expansion *expansion, const char *format);

/* The first of `ends` that is neither escaped nor inside a field; or the text's end. */
static const char *skip_to(const char *text, const char *ends)
{
    for (int depth = 0; *text; text++) {
        if (*text == '#' && text[1] && strchr(",#{}:", text[1]))
            depth += *++text == '{';
        else if (depth == 0 && strchr(ends, *text))
            break;
        else
            depth -= *text == '}' && depth > 0;
    }
    return text;
}

static char *take_operand(const char **text)
{
    const char *start = *text;
    const char *end = skip_to(start, ",");
    *text = end + (*end != '\0');
    return mem_copy(start, (size_t)(end - start));
}

/* Sets `*foreign` if it holds any such text. */
static char *text_of(const struct expansion *outer, const char *format, bool *foreign)
{
    struct expansion inner = {
        .source = outer->source, .depth = outer->depth, .steps = outer->steps};
    expand(&inner, format);
    *foreign |= inner.has_foreign;
    return buf_take(&inner.out);
}

/* The quote that is open at the end of a shell line, and where it began; or NULL. */
static const char *open_quote(const char *line)
{
    const char *quote = NULL;
    for (; *line; line++) {
        if (*line == '\\' && line[1] && (!quote || *quote == '"'))
            line++;
        else if (quote ? *line == *quote : *line == '"' || *line == '\'')
            quote = quote ? NULL : line;
    }
    return quote;
}

/* Longer quoted text may be meant for a second shell, as in sh -c '...', so there it is blunted. */
static void put_variable(struct expansion *expansion, const char *value)
{
    const char *quote = open_quote(buf_text(&expansion->out));
    const char kind = quote ? *quote : '\0';
    const bool is_alone = !quote || (!quote[1] && *expansion->rest == kind);
    const size_t number = expansion->variables->count;
    char *setting = mem_format("EASEL_FORMAT_%zu=%s", number, value);
    for (char *at = setting; !is_alone && (at = strpbrk(at, SHELL_SPECIALS));)
        *at = '_';
    strings_adopt(expansion->variables, setting);
    const char *leave = kind == '\'' ? "'\"" : kind ? "" : "\"";
    const char *resume = kind == '\'' ? "\"'" : leave;
    buf_printf(&expansion->out, "%s${EASEL_FORMAT_%zu}%s", leave, number, resume);
}

static void put(struct expansion *expansion, const char *value, bool foreign)
{
    foreign &= value[strspn(value, "0123456789")] != '\0';
    expansion->has_foreign |= foreign;
    if (foreign && expansion->use == AS_SHELL) {
        put_variable(expansion, value);
        return;
    }
    for (; *value; value++) {
        if (*value == '#' && foreign && expansion->use == AS_STYLED)
            buf_append_byte(&expansion->out, '#');
        const bool is_blunted =
            foreign && expansion->use == AS_ANSWER && strchr(SHELL_SPECIALS, *value);
        buf_append_byte(&expansion->out, is_blunted ? '_' : (uint8_t)*value);
    }
}

/* A name, or a format in its place. Returns whether the value is foreign. */
static bool evaluate(const struct expansion *expansion, const char *name, struct buf *value)
{
    const struct format_source *source = expansion->source;
    if (!strstr(name, "#{"))
        return source->look_up(source->context, name, value) == FORMAT_FOREIGN;
    bool foreign = false;
    char *text = text_of(expansion, name, &foreign);
    buf_append_text(value, text);
    free(text);
    return foreign;
}

static void put_choice(struct expansion *expansion, const char *operands)
{
    char *condition = take_operand(&operands);
    char *if_true = take_operand(&operands);
    struct buf value = {0};
    evaluate(expansion, condition, &value);
    expand(expansion, modifier_is_true(buf_text(&value)) ? if_true : operands);
    buf_free(&value);
    free(if_true);
    free(condition);
}

static void put_test(struct expansion *expansion, const char *test, const char *operands)
{
    bool foreign = false;
    char *first = take_operand(&operands);
    char *left = text_of(expansion, first, &foreign);
    /* A sandbox's pattern could take any time to match. */
    const bool is_refused = foreign && *test == 'm';
    char *right = text_of(expansion, operands, &foreign);
    put(expansion, !is_refused && modifier_test(test, left, right) ? "1" : "0", false);
    free(right);
    free(left);
    free(first);
}

static void put_modified(struct expansion *expansion, const struct strings *modifiers,
                         const char *name)
{
    struct buf value = {0};
    bool foreign = evaluate(expansion, name, &value);
    for (size_t i = 0; i < modifiers->count; i++) {
        char *modifier = text_of(expansion, modifiers->items[i], &foreign);
        modifier_apply(modifier, &value);
        free(modifier);
    }
    if (!foreign && (strings_contain(modifiers, "E") || strings_contain(modifiers, "T")))
        expand(expansion, buf_text(&value));
    else
        put(expansion, buf_text(&value), foreign);
    buf_free(&value);
}

static void put_field(struct expansion *expansion, const char *field)
{
    struct strings modifiers = {0};
    for (size_t length = 0; (length = modifier_length(field));) {
        strings_adopt(&modifiers, mem_copy(field, length));
        field += length + 1;
        if (field[-1] == ':')
            break;
    }
    if (strings_contain(&modifiers, "l"))
        put(expansion, field, false);
    else if (modifiers.count > 0 && modifier_is_test(modifiers.items[0]))
        put_test(expansion, modifiers.items[0], field);
    else if (*field == '?')
        put_choice(expansion, field + 1);
    else
        put_modified(expansion, &modifiers, field);
    strings_free(&modifiers);
}

/* A line that is given a sandbox's text may print it again. */
static void put_output(struct expansion *expansion, const char *line)
{
    const struct format_source *source = expansion->source;
    if (!source->output_of || expansion->use == AS_SHELL)
        return;
    const struct format_source silent = {source->look_up, NULL, source->context};
    const struct expansion trial = {
        .source = &silent, .depth = expansion->depth, .steps = expansion->steps};
    bool foreign = strstr(line, "EASEL_") != NULL;
    free(text_of(&trial, line, &foreign));
    put(expansion, source->output_of(source->context, line), foreign);
}

static const char *closing_parenthesis(const char *text)
{
    for (int depth = 0; *text && (*text != ')' || depth > 0); text++)
        depth += (*text == '(') - (*text == ')');
    return text;
}

/* `format` is at "#{" or "#(". Returns what follows the field. */
static const char *expand_field(struct expansion *expansion, const char *format)
{
    const char *end = format[1] == '{' ? skip_to(format + 2, "}") : closing_parenthesis(format + 2);
    char *field = mem_copy(format + 2, (size_t)(end - format - 2));
    end += *end != '\0';
    expansion->rest = end;
    if (format[1] == '{')
        put_field(expansion, field);
    else
        put_output(expansion, field);
    free(field);
    return end;
}

static void expand(struct expansion *expansion, const char *format)
{
    const char *style_end = format; /* in a style, #F38BA8 is a colour */
    expansion->depth++;
    while (*format && expansion->depth < DEPTH_MAX && *expansion->steps < STEPS_MAX) {
        const char next = *format == '#' ? format[1] : '\0';
        const char *alias = next > 0 && format >= style_end ? ALIASES[(uint8_t)next] : NULL;
        *expansion->steps += next != '\0';
        if (next == '[')
            style_end = skip_to(format, "]");
        if (next == '{' || next == '(') {
            format = expand_field(expansion, format);
        } else if (alias) {
            expansion->rest = format += 2;
            put_field(expansion, alias);
        } else if (next && strchr("#,}", next)) {
            put(expansion, next == '#' && expansion->use == AS_STYLED ? "##" : (char[]){next, '\0'},
                false);
            format += 2;
        } else {
            buf_append_byte(&expansion->out, (uint8_t)*format++);
        }
    }
    expansion->depth--;
}

static char *expand_whole(struct expansion expansion, const char *format)
{
    int steps = 0;
    expansion.steps = &steps;
    expand(&expansion, format);
    return buf_take(&expansion.out);
}

char *format_text(const struct format_source *source, const char *format)
{
    return expand_whole((struct expansion){.source = source, .use = AS_TEXT}, format);
}

char *format_answer(const struct format_source *source, const char *format)
{
    return expand_whole((struct expansion){.source = source, .use = AS_ANSWER}, format);
}

char *format_styled(const struct format_source *source, const char *format)
{
    return expand_whole((struct expansion){.source = source, .use = AS_STYLED}, format);
}

char *format_shell(const struct format_source *source, const char *format,
                   struct strings *variables)
{
    return expand_whole(
        (struct expansion){.source = source, .use = AS_SHELL, .variables = variables}, format);
}

bool format_holds(const struct format_source *source, const char *format)
{
    char *value = format_text(source, format);
    const bool holds = modifier_is_true(value);
    free(value);
    return holds;
}
