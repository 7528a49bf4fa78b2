#include "regionstore/memstore/spare_pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct spare_page {
    struct spare_page *next;
};

struct spare_pages {
    pthread_mutex_t lock;
    struct spare_page *first;
    _Atomic size_t count; /* Changed under the lock. */
    size_t least_count;
};

struct spare_pages *spare_pages_create(void)
{
    struct spare_pages *spares = memory_alloc(1, sizeof *spares);
    pthread_mutex_init(&spares->lock, NULL);
    return spares;
}

void spare_pages_destroy(struct spare_pages *spares)
{
    spare_pages_limit(spares, 0);
    pthread_mutex_destroy(&spares->lock);
    free(spares);
}

static void *take_beyond(struct spare_pages *spares, size_t kept_count)
{
    if (spares->count <= kept_count)
        return NULL;
    pthread_mutex_lock(&spares->lock);
    struct spare_page *page = spares->first;
    if (page != NULL) {
        spares->first = page->next;
        const size_t count = --spares->count;
        spares->least_count = MIN(spares->least_count, count);
    }
    pthread_mutex_unlock(&spares->lock);
    return page;
}

void *spare_pages_take(struct spare_pages *spares)
{
    void *page = take_beyond(spares, 0);
    return page == NULL ? NULL : memset(page, 0, HUGE_PAGE_BYTES);
}

void spare_pages_give(struct spare_pages *spares, void *page)
{
    pthread_mutex_lock(&spares->lock);
    ((struct spare_page *)page)->next = spares->first;
    spares->first = page;
    spares->count++;
    pthread_mutex_unlock(&spares->lock);
}

void spare_pages_limit(struct spare_pages *spares, size_t bytes_max)
{
    for (void *page; (page = take_beyond(spares, bytes_max / HUGE_PAGE_BYTES)) != NULL;)
        memory_unmap(page, HUGE_PAGE_BYTES);
}

void spare_pages_shed_unused(struct spare_pages *spares)
{
    pthread_mutex_lock(&spares->lock);
    const size_t needed_count = spares->count - spares->least_count;
    pthread_mutex_unlock(&spares->lock);
    spare_pages_limit(spares, needed_count * HUGE_PAGE_BYTES);
    pthread_mutex_lock(&spares->lock);
    spares->least_count = spares->count;
    pthread_mutex_unlock(&spares->lock);
}

size_t spare_pages_bytes(const struct spare_pages *spares)
{
    return spares->count * HUGE_PAGE_BYTES;
}
