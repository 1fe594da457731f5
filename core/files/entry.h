/* What the laptop and the guest both say about a file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/*
 * A save is assembled beside its file under a name with this prefix. Such names are never listed
 * or pushed.
 */
#define FILE_TEMPORARY_PREFIX ".easel-part-"

#define FILE_SECOND INT64_C(1000000000)

enum file_type {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_DIRECTORY,
    FILE_SYMLINK,
    FILE_SPECIAL, /* a FIFO, socket or device: it has a name but is never opened */
};

/* The result of one lstat. All zero for FILE_ABSENT. */
struct file_entry {
    enum file_type type;
    uint32_t mode;  /* the low twelve bits */
    uint32_t links; /* 1 where unknown */
    uint64_t size;
    int64_t mtime;  /* nanoseconds since 1970, saturated */
    int64_t ctime;  /* mtime where unknown */
    uint64_t inode; /* 0 where unknown */
    /*
     * Never 0, and different whenever the file may be. From the guest it is a hash of device,
     * inode, size, mtime and ctime and of nothing else, so it is the same in every run.
     */
    uint64_t stamp;
    bool coarse;        /* the times are whole seconds, so a stamp can hide a recent change */
    const char *target; /* of a symlink, as stored, up to PATH_LENGTH_LIMIT; else NULL */
};

static inline struct timespec file_timespec(int64_t time)
{
    const int64_t fraction = time % FILE_SECOND;
    if (fraction < 0)
        return (struct timespec){time / FILE_SECOND - 1, fraction + FILE_SECOND};
    return (struct timespec){time / FILE_SECOND, fraction};
}

static inline int64_t file_time(struct timespec time)
{
    const int64_t most = INT64_MAX / FILE_SECOND - 1;
    if (time.tv_sec > most || time.tv_sec < -most)
        return (time.tv_sec > 0 ? most : -most) * FILE_SECOND;
    return time.tv_sec * FILE_SECOND + time.tv_nsec;
}
