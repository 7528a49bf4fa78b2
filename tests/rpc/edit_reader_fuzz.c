/* Reads the input as a ReplicateWALEntry request, after its length, and then its cell block. */
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/wire.h"
#include "control/sink/edit_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sound(struct edit edit)
{
    for (struct cell cell; edit.cell_count > 0; edit.cell_count--)
        if (!cell_decode(&edit.cells, &cell) || !span_equal(cell.row, edit.row) ||
            cell_type_is_delete(cell.type) != edit.is_delete)
            return false;
    return edit.cells.len == 0 && edit.table.len > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct edit_reader reader = { .cells = span_of(data, size) };
    if (!span_take_delimited(&reader.cells, &reader.request))
        return 0;
    struct error error;
    for (struct edit edit; edit_reader_next(&reader, &edit, &error) == EDIT_FOUND;)
        if (!is_sound(edit))
            abort();
    return 0;
}
