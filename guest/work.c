#include "guest/work.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Times are by the wall clock, since the file may outlive a boot. */
struct record {
    _Atomic int64_t worked_at;
    _Atomic int64_t held_until;
};

struct work {
    struct record *record;
    struct record unshared;
};

struct work *work_open(const char *runtime_dir)
{
    struct work *work = MEM_NEW(struct work);
    work->record = &work->unshared;
    char *path = path_join(runtime_dir, "work-1");
    int fd = -1;
    /* Without its block allotted, a store to the mapping would be fatal on a full disk. */
    if (file_open_private(path, 0, &fd, NULL) == 0 &&
        posix_fallocate(fd, 0, sizeof(struct record)) == 0) {
        void *shared = mmap(NULL, sizeof(struct record), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (shared != MAP_FAILED)
            work->record = shared;
    }
    file_close(&fd);
    free(path);
    if (work->record->worked_at == 0)
        work_note(work);
    return work;
}

void work_close(struct work *work)
{
    if (work && work->record != &work->unshared)
        munmap(work->record, sizeof(struct record));
    free(work);
}

void work_note(struct work *work)
{
    work->record->worked_at = clock_wall_ms();
}

void work_note_earlier(struct work *work, int64_t moment)
{
    int64_t known = work->record->worked_at;
    while (known < moment &&
           !atomic_compare_exchange_weak(&work->record->worked_at, &known, moment))
        continue;
}

void work_hold(struct work *work, int64_t duration_ms)
{
    work->record->held_until = clock_wall_ms() + duration_ms;
}

int64_t work_quiet_ms(const struct work *work)
{
    const int64_t worked_at = work->record->worked_at;
    const int64_t held_until = work->record->held_until;
    const int64_t quiet = clock_wall_ms() - LARGER(worked_at, held_until);
    return LARGER(quiet, 0);
}
