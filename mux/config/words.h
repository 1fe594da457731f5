/* Commands as text: splitting a line into words, and turning a .tmux.conf into such lines. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"

/*
 * Takes the words of one command off a line. ";" or "\;" ends it, except that the commands of a
 * binding stay together, with the word ";" between them.
 */
int words_take(const char **line, struct strings *words, struct error *error);
/* Append a word, or a list that ends with NULL, so that words_take reads it back. */
void words_append_one(struct buf *line, const char *word);
void words_append(struct buf *line, char *const *words);
/* The same for what a binding runs: ";" parts commands, and one word alone is a line already. */
void words_append_commands(struct buf *line, char *const *words);
/* Puts `answer` for %% and %1 in each word. It stays one word, whatever it holds. */
NEVER_NULL char *words_fill(const char *line, const char *answer);

/* The value that `name` has in a list of NAME=VALUE; or NULL. */
const char *words_variable(const struct strings *variables, const char *name);

struct words_file {
    const char *at;
    const struct strings *variables; /* NAME=VALUE, ahead of the environment's */
};

/*
 * Takes one statement off a file and appends it as a line: without comments, braces and variables.
 * After a failure the file is at its next line.
 */
int words_take_statement(struct words_file *file, struct buf *line, struct error *error);
