#include "guest/files/receipts.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/kept.h"
#include "guest/files/pidlock.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FILE_SIZE_MAX = 64 * 1024 * 1024, CLAIM_POLL_MS = 5, FLOOR_CLAIM = 0 };

static const char *const words[] = {
    [RECEIPT_NONE] = "undone",         [RECEIPT_DONE] = "done",
    [RECEIPT_WITHDRAWN] = "withdrawn", [RECEIPT_RENAMING] = "renaming",
    [RECEIPT_APPENDING] = "appending", [RECEIPT_PATCHING] = "patching",
};

struct page {
    size_t parsed;       /* bytes of its file */
    uint64_t lock_epoch; /* in which it was read */
    struct receipt receipts[FILE_RECEIPT_PAGE];
};

struct receipts {
    struct list_link link;
    struct guest *guest;
    size_t users;
    uint64_t journal;
    char *stem; /* of its files' paths */
    char *lock_path;
    bool is_locked;
    uint64_t lock_epoch; /* of the lock; no other process writes during one */
    uint64_t floor;      /* as last read */
    struct map *claims;  /* by number */
    struct map *pages;   /* by their number */
    /* What the first format holds of this journal. */
    uint64_t first_newest;
    struct map *first_refusals;
};

static char *stem_of(const struct guest *guest, const char *folder, uint64_t journal)
{
    return mem_format("%s/%s/%016" PRIx64, call_store(guest), folder, journal);
}

static void read_first_format(struct receipts *receipts)
{
    char *path = stem_of(receipts->guest, RECEIPTS_FIRST_FOLDER, receipts->journal);
    struct buf text = {0};
    file_read(path, FILE_SIZE_MAX, &text, NULL);
    char *line = buf_text(&text);
    for (char *end = strchr(line, '\n'); end; line = end + 1, end = strchr(line, '\n')) {
        *end = '\0';
        const uint64_t number = strtoull(line, &line, 10);
        const uint64_t refusal = strtoull(line, &line, 10);
        if (line[0] != ' ' || line[1] == '\0')
            continue;
        receipts->first_newest = LARGER(receipts->first_newest, number);
        if (refusal != 0)
            map_put(receipts->first_refusals, &number, sizeof number, receipts);
    }
    buf_free(&text);
    free(path);
}

struct receipts *receipts_open(struct guest *guest, uint64_t journal)
{
    LIST_EACH (shared, &guest->receipts, struct receipts, link) {
        if (shared->journal == journal) {
            shared->users++;
            return shared;
        }
    }
    free(call_store_folder(guest, RECEIPTS_FOLDER));
    struct receipts *receipts = MEM_NEW(struct receipts);
    *receipts = (struct receipts){
        .guest = guest,
        .users = 1,
        .journal = journal,
        .stem = stem_of(guest, RECEIPTS_FOLDER, journal),
        .claims = map_new(),
        .pages = map_new(),
        .first_refusals = map_new(),
    };
    receipts->lock_path = mem_format("%s.lock", receipts->stem);
    read_first_format(receipts);
    list_append(&guest->receipts, &receipts->link);
    return receipts;
}

void receipts_close(struct receipts *receipts)
{
    receipts_rest(receipts);
    if (--receipts->users > 0)
        return;
    list_remove(&receipts->guest->receipts, &receipts->link);
    map_free(receipts->first_refusals, NULL);
    map_free(receipts->pages, free);
    map_free(receipts->claims, NULL);
    free(receipts->lock_path);
    free(receipts->stem);
    free(receipts);
}

/* On a full disk work goes on without the lock, since deleting files is the way out of that. */
static bool try_claim(struct receipts *receipts, uint64_t number)
{
    if (map_get(receipts->claims, &number, sizeof number))
        return false;
    const int result = receipts->is_locked ? 0 : pidlock_take(receipts->lock_path);
    if (result == -EBUSY)
        return false;
    receipts->lock_epoch += !receipts->is_locked;
    receipts->is_locked = result == 0;
    map_put(receipts->claims, &number, sizeof number, receipts);
    return true;
}

int receipts_claim(struct task *task, struct receipts *receipts, uint64_t number)
{
    while (!try_claim(receipts, number)) {
        if (task_sleep(task, CLAIM_POLL_MS) < 0)
            return -ECANCELED;
    }
    return 0;
}

void receipts_release(struct receipts *receipts, uint64_t number)
{
    map_remove(receipts->claims, &number, sizeof number);
}

void receipts_rest(struct receipts *receipts)
{
    if (receipts->is_locked && map_count(receipts->claims) == 0) {
        unlink(receipts->lock_path);
        receipts->is_locked = false;
    }
}

static char *page_path(const struct receipts *receipts, uint64_t number)
{
    return mem_format("%s-%" PRIu64, receipts->stem, number / FILE_RECEIPT_PAGE);
}

static struct page *page_of(struct receipts *receipts, uint64_t number)
{
    const uint64_t index = number / FILE_RECEIPT_PAGE;
    struct page *page = map_get(receipts->pages, &index, sizeof index);
    if (!page) {
        page = MEM_NEW(struct page);
        map_put(receipts->pages, &index, sizeof index, page);
    }
    return page;
}

/* Returns whether the line is whole. */
static bool parse_line(struct page *page, char *line)
{
    const uint64_t number = strtoull(line, &line, 10);
    line += strspn(line, " ");
    const char *word = strsep(&line, " ");
    struct receipt receipt = {0};
    for (size_t i = 0; line && i < COUNT_OF(receipt.fields); i++)
        receipt.fields[i] = strtoull(line, &line, 10);
    for (size_t kind = 0; text_equals(line, " .") && kind < COUNT_OF(words); kind++) {
        if (text_equals(word, words[kind])) {
            receipt.kind = (enum receipt_kind)kind;
            page->receipts[number % FILE_RECEIPT_PAGE] = receipt;
            return true;
        }
    }
    return false;
}

static void read_news(struct page *page, const char *path)
{
    struct buf text = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const size_t start = page->parsed;
    if (fd >= 0 && lseek(fd, (off_t)start, SEEK_SET) >= 0)
        file_read_fd(fd, FILE_SIZE_MAX, &text, NULL);
    file_close(&fd);
    char *const first = buf_text(&text);
    for (char *rest = first; rest < first + text.length;) {
        char *line = rest;
        char *end = strchrnul(line, '\n');
        *end = '\0';
        rest = end + 1;
        if (parse_line(page, line))
            page->parsed = start + (size_t)(end - first);
    }
    buf_free(&text);
}

static bool is_done_in_first_format(const struct receipts *receipts, uint64_t number)
{
    return number <= receipts->first_newest &&
           !map_get(receipts->first_refusals, &number, sizeof number);
}

/* The floor is read last, since it is raised before a page goes. */
struct receipt receipts_find(struct receipts *receipts, uint64_t number)
{
    struct page *page = page_of(receipts, number);
    if (!receipts->is_locked || page->lock_epoch != receipts->lock_epoch) {
        char *path = page_path(receipts, number);
        read_news(page, path);
        free(path);
        page->lock_epoch = receipts->is_locked ? receipts->lock_epoch : 0;
        receipts->floor = receipts_floor(receipts->guest, receipts->journal);
    }
    struct receipt receipt = page->receipts[number % FILE_RECEIPT_PAGE];
    if (receipt.kind == RECEIPT_DONE || receipt.kind == RECEIPT_WITHDRAWN)
        return receipt;
    if (number < receipts->floor || is_done_in_first_format(receipts, number)) {
        char *name = message_kept_name(receipts->journal, number);
        receipt = (struct receipt){.kind = RECEIPT_DONE, .kept = kept_kind(receipts->guest, name)};
        free(name);
    }
    return receipt;
}

int receipts_add(struct receipts *receipts, uint64_t number, struct receipt receipt)
{
    page_of(receipts, number)->receipts[number % FILE_RECEIPT_PAGE] = receipt;
    char *path = page_path(receipts, number);
    char *line =
        mem_format("\n%" PRIu64 " %s %" PRIu64 " %" PRIu64 " %" PRIu64 " .", number,
                   words[receipt.kind], receipt.fields[0], receipt.fields[1], receipt.fields[2]);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    const int result = fd < 0 ? -errno : file_write_all(fd, line, strlen(line), NULL);
    file_close(&fd);
    free(line);
    free(path);
    return result;
}

static int open_floor(const struct guest *guest, uint64_t journal, int flags)
{
    char *stem = stem_of(guest, RECEIPTS_FOLDER, journal);
    char *path = mem_format("%s.floor", stem);
    const int fd = open(path, flags | O_CLOEXEC, 0600);
    free(path);
    free(stem);
    return fd;
}

uint64_t receipts_floor(const struct guest *guest, uint64_t journal)
{
    char text[24] = "";
    int fd = open_floor(guest, journal, O_RDONLY);
    const bool is_known = fd >= 0 && read(fd, text, sizeof text - 1) > 0;
    file_close(&fd);
    return is_known ? strtoull(text, NULL, 10) : 0;
}

static void drop_pages(const struct receipts *receipts, uint64_t below)
{
    char *folder = call_store_folder(receipts->guest, RECEIPTS_FOLDER);
    char *prefix = mem_format("%016" PRIx64 "-", receipts->journal);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (text_starts_with(entry->d_name, prefix) &&
            strtoull(entry->d_name + strlen(prefix), NULL, 10) < below)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    free(prefix);
    free(folder);
}

/* The number never gets shorter, so it is written in place, which a full disk allows. */
int receipts_raise_floor(struct task *task, struct receipts *receipts, uint64_t floor)
{
    if (floor <= receipts_floor(receipts->guest, receipts->journal))
        return 0;
    if (receipts_claim(task, receipts, FLOOR_CLAIM) < 0)
        return -ECANCELED;
    const uint64_t old = receipts_floor(receipts->guest, receipts->journal);
    int fd = floor > old ? open_floor(receipts->guest, receipts->journal, O_WRONLY | O_CREAT) : -1;
    if (fd >= 0 && dprintf(fd, "%" PRIu64 "\n", floor) > 0 &&
        floor / FILE_RECEIPT_PAGE > old / FILE_RECEIPT_PAGE)
        drop_pages(receipts, floor / FILE_RECEIPT_PAGE);
    file_close(&fd);
    receipts->lock_epoch++;
    receipts_release(receipts, FLOOR_CLAIM);
    return 0;
}
