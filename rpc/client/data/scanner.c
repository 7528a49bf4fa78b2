/* Scans for the caller, blocking and asynchronous. A blocking one reads a page ahead. */
#include <stdlib.h>

#include "base/latch.h"
#include "rpc/client/data/queue.h"
#include "rpc/client/data/scan_cursor.h"

struct dorsal_scanner {
    /* The event loop's, but for its page between a delivery and the next fetch. */
    struct client_scan_cursor cursor;
    struct task fetch_task;

    /* The caller's. */
    struct client_page page;
    size_t next_row;

    struct latch delivered;
    struct dorsal_queue *queue; /* NULL if the caller waits for the latch. */
    struct task queue_task;
    dorsal_scan_callback *each;
    void *context;
};

static void fetch(struct task *task)
{
    client_scan_cursor_fetch(&CONTAINER_OF(task, struct dorsal_scanner, fetch_task)->cursor);
}

static void start_fetch(struct dorsal_scanner *scanner)
{
    latch_init(&scanner->delivered);
    client_post(scanner->cursor.table.connection, &scanner->fetch_task, fetch);
}

static void take_page(struct dorsal_scanner *scanner)
{
    client_arena_free(&scanner->page.arena);
    scanner->page = scanner->cursor.page;
    scanner->cursor.page = (struct client_page){ 0 };
    scanner->next_row = 0;
}

static void hand_rows_over(struct task *task)
{
    struct dorsal_scanner *scanner = CONTAINER_OF(task, struct dorsal_scanner, queue_task);
    take_page(scanner);
    const struct client_page *page = &scanner->page;
    bool goes_on = true;
    while (goes_on && scanner->next_row < page->row_count)
        goes_on = scanner->each(scanner->context, &page->rows[scanner->next_row++], NULL);
    if (goes_on && !page->is_last) {
        start_fetch(scanner);
        return;
    }
    /* The last callback may close the connection, so the scanner goes first. */
    struct dorsal_queue *queue = scanner->queue;
    dorsal_scan_callback *each = scanner->each;
    void *context = scanner->context;
    struct client_page last = scanner->page;
    scanner->page = (struct client_page){ 0 };
    dorsal_scanner_close(scanner);
    each(context, NULL, goes_on ? last.error : NULL);
    client_queue_end_call(queue);
    client_arena_free(&last.arena);
}

static void deliver(struct client_scan_cursor *cursor)
{
    struct dorsal_scanner *scanner = CONTAINER_OF(cursor, struct dorsal_scanner, cursor);
    if (scanner->queue != NULL)
        client_queue_post(scanner->queue, &scanner->queue_task, hand_rows_over);
    else
        latch_open(&scanner->delivered);
}

static struct dorsal_scanner *new_scanner(const struct dorsal_table *table,
                                          const struct dorsal_scan *scan,
                                          struct dorsal_error *error)
{
    static const struct dorsal_scan everything = { 0 };
    struct dorsal_scanner *scanner = memory_alloc(1, sizeof *scanner);
    if (!client_scan_cursor_init(&scanner->cursor, table, scan != NULL ? scan : &everything,
                                 error)) {
        free(scanner);
        return NULL;
    }
    scanner->cursor.deliver = deliver;
    return scanner;
}

struct dorsal_scanner *dorsal_scanner_open(struct dorsal_table *table,
                                           const struct dorsal_scan *scan,
                                           struct dorsal_error *error)
{
    struct dorsal_scanner *scanner = new_scanner(table, scan, error);
    if (scanner != NULL)
        start_fetch(scanner);
    return scanner;
}

bool dorsal_scan_async(struct dorsal_queue *queue, struct dorsal_table *table,
                       const struct dorsal_scan *scan, dorsal_scan_callback *each, void *context,
                       struct dorsal_error *error)
{
    struct dorsal_scanner *scanner = new_scanner(table, scan, error);
    if (scanner == NULL)
        return false;
    scanner->queue = queue;
    scanner->each = each;
    scanner->context = context;
    client_queue_add_call(queue);
    start_fetch(scanner);
    return true;
}

bool dorsal_scanner_next(struct dorsal_scanner *scanner, const struct dorsal_row **row,
                         struct dorsal_error *error)
{
    const struct client_page *page = &scanner->page;
    if (scanner->next_row == page->row_count && !page->is_last) {
        latch_await(&scanner->delivered);
        take_page(scanner);
        if (!page->is_last)
            start_fetch(scanner);
    }
    *row = scanner->next_row < page->row_count ? &page->rows[scanner->next_row++] : NULL;
    if (*row != NULL || page->error == NULL)
        return true;
    client_error_copy(error, page->error);
    return false;
}

static void destroy(void *argument)
{
    struct dorsal_scanner *scanner = argument;
    client_scan_cursor_release(&scanner->cursor);
    arena_release(&scanner->page.arena);
    free(scanner);
}

/* It waits for the loop, but for no server: the caller may close the cursor's connection next. */
void dorsal_scanner_close(struct dorsal_scanner *scanner)
{
    if (scanner != NULL)
        executor_call(&scanner->cursor.table.connection->cluster->loop.executor, destroy, scanner);
}
