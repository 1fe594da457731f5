/*
 * The terminals that a sandbox holds and what each is doing, kept current for the bar and the
 * picker. It wakes nothing. For a sleeping sandbox it has the last list that this user saw, and
 * without the guest it is empty.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/term/protocol.h"

struct roster;

/*
 * `changed` must neither wait nor close the roster. The sandbox must outlive it.
 * With `links` it connects to a running sandbox, which is then watched like any that the user has
 * accessed. Without, it follows a link that something else has opened, and until then has the last
 * list seen: that is the way to leave a colleague's sandbox alone.
 */
struct roster *roster_open(struct sandbox *sandbox, bool links, void (*changed)(void *context),
                           void *context);
void roster_close(struct task *task, struct roster *roster);

/* Whether this user has ever opened a persistent terminal there. */
bool roster_is_known(const struct sandbox *sandbox);

/* Oldest first. An entry is valid until the caller next waits. */
size_t roster_count(const struct roster *roster);
const struct term_status *roster_entry(const struct roster *roster, size_t index);

/* The screen of one that waits, or its last remembered. It is valid until the next call or wait. */
const struct vt_screen *roster_screen(struct roster *roster, uint64_t id);

/* The web address that a program there wants opened; or NULL. */
const struct term_offer *roster_offer(const struct roster *roster);
/* Withdraws it from every screen. */
void roster_dismiss_offer(struct roster *roster);

/* Whether the list is the guest's present word, and not the last one seen. */
bool roster_is_current(const struct roster *roster);
/* Whether it has the guest's list, or knows that none will come for now. */
bool roster_is_settled(const struct roster *roster);
/* Why a sandbox that may be running could not be asked; else "". */
const char *roster_problem(const struct roster *roster);
