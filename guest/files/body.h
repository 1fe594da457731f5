/*
 * The new content of a file, assembled from pieces in the directory where it will live. Where the
 * file system allows, it has no name until it is whole, so a cut leaves nothing behind. The bytes
 * of an append are assembled in the store.
 */
#pragma once

#include "core/base/pack.h"
#include "core/files/messages.h"
#include "guest/files/look.h"
#include "guest/service.h"

struct body;
struct step;

/* A failure to store anything is not reported until body_finish. */
NEVER_NULL struct body *body_begin(const struct step *step);
void body_free(struct body *body);

/* Takes the rest of a record of any kind but PIECE_END. */
void body_add(struct task *task, struct body *body, enum message_piece kind, struct unpack *in);
/* 0 or a negative errno. ESTALE: the pieces did not yield the body; `hash` is for a delta. */
int body_finish(struct task *task, struct body *body, uint64_t hash);

int body_fd(const struct body *body);
/* The stamp of what a ranged put was made from; else 0. */
uint64_t body_source_stamp(const struct body *body);
/* Gives it a name, which must be free; 0 or a negative errno. */
int body_name(struct body *body, struct place place);
