#include "core/task/stack.h"

#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1 /* NOLINT: clang 14 lacks gcc's name for it */
#endif
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { STACK_SIZE = 1024 * 1024 }; /* the sanitizer's frames are several times larger */
#else
#define __sanitizer_start_switch_fiber(...) ((void)0)  /* NOLINT: the sanitizer's own name */
#define __sanitizer_finish_switch_fiber(...) ((void)0) /* NOLINT: the sanitizer's own name */
#define __asan_unpoison_memory_region(...) ((void)0)   /* NOLINT: the sanitizer's own name */
enum { STACK_SIZE = 256 * 1024 };
#endif

enum { GUARD_SIZE = 64 * 1024 };

struct stack {
    ucontext_t inside;
    ucontext_t outside;
    uint8_t *mapping;
    void (*body)(void *argument);
    void *argument;
    const void *outer_bottom;
    size_t outer_size;
};

/* Not swapcontext: AddressSanitizer intercepts it, warns, and forgets the stack's state. */
static void __attribute__((noinline)) jump(ucontext_t *from, const ucontext_t *to)
{
    volatile int arrivals = 0;
    getcontext(from);
    if (arrivals++ == 0)
        setcontext(to);
}

/* makecontext passes only ints. */
static void start(uint32_t high, uint32_t low)
{
    struct stack *stack = (struct stack *)(uintptr_t)((uint64_t)high << 32 | low);
    __sanitizer_finish_switch_fiber(NULL, &stack->outer_bottom, &stack->outer_size);
    stack->body(stack->argument);
    abort();
}

static void __attribute__((noinline)) prepare(struct stack *stack)
{
    getcontext(&stack->inside);
    stack->inside.uc_stack = (stack_t){.ss_sp = stack->mapping + GUARD_SIZE, .ss_size = STACK_SIZE};
    const uint64_t address = (uintptr_t)stack;
    makecontext(&stack->inside, (void (*)(void))start, 2, (uint32_t)(address >> 32),
                (uint32_t)address);
}

struct stack *stack_new(void (*body)(void *argument), void *argument)
{
    struct stack *stack = MEM_NEW(struct stack);
    stack->body = body;
    stack->argument = argument;
    stack->mapping = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack->mapping == MAP_FAILED || mprotect(stack->mapping, GUARD_SIZE, PROT_NONE) < 0)
        mem_exhausted();
    prepare(stack);
    return stack;
}

void stack_free(struct stack *stack)
{
    __asan_unpoison_memory_region(stack->mapping + GUARD_SIZE, STACK_SIZE);
    munmap(stack->mapping, GUARD_SIZE + STACK_SIZE);
    free(stack);
}

void stack_enter(struct stack *stack)
{
    void *saved __attribute__((unused)) = NULL;
    __sanitizer_start_switch_fiber(&saved, stack->mapping + GUARD_SIZE, STACK_SIZE);
    jump(&stack->outside, &stack->inside);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

void stack_leave(struct stack *stack)
{
    void *saved __attribute__((unused)) = NULL;
    __sanitizer_start_switch_fiber(&saved, stack->outer_bottom, stack->outer_size);
    jump(&stack->inside, &stack->outside);
    __sanitizer_finish_switch_fiber(saved, &stack->outer_bottom, &stack->outer_size);
}
