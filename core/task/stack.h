/* A second stack and the switch to and from it. */
#pragma once

#include "core/base/mem.h"

struct stack;

/* `body` starts at the first stack_enter and must never return. */
NEVER_NULL struct stack *stack_new(void (*body)(void *argument), void *argument);
void stack_free(struct stack *stack);
/* Runs the stack until it calls stack_leave. */
void stack_enter(struct stack *stack);
void stack_leave(struct stack *stack);
