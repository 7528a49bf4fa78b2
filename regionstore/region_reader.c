#include "regionstore/region_reader.h"

#include "regionstore/region_scanner.h"

#define EFFORT_PER_GRACE_PERIOD 4096

static bool visit_all(struct region_scanner *scanner, cell_visitor *visit, void *context,
                      struct error *error)
{
    int64_t effort = EFFORT_PER_GRACE_PERIOD;
    for (struct cell cell;;) {
        switch (region_scanner_next(scanner, &cell, &effort)) {
        case SCAN_CELL:
            if (!visit(context, &cell, error))
                return false;
            break;
        case SCAN_ROW_END:
            break;
        case SCAN_END:
            return true;
        case SCAN_PAUSED:
            rcu_reader_quiescent();
            effort = EFFORT_PER_GRACE_PERIOD;
            break;
        case SCAN_BLOCKED:
            block_fetcher_load_now(&scanner->blocks);
            break;
        case SCAN_FAILED:
            *error = *region_scanner_error(scanner);
            return false;
        }
    }
}

bool region_read(struct region *region, const struct query *query, int64_t now_ms,
                 cell_visitor *visit, void *context, struct error *error)
{
    struct region_scanner scanner;
    rcu_reader_register();
    region_scanner_open(&scanner, region, query, region_read_point(region), now_ms);
    const bool is_read = visit_all(&scanner, visit, context, error);
    region_scanner_close(&scanner);
    rcu_reader_unregister();
    return is_read;
}
