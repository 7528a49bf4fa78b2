#include "tests/regionstore/files/sample_region.h"

#include <inttypes.h>
#include <libgen.h>

#include "regionstore/hfile/hfile_writer.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/row_key.h"

static const char type_letters[] = "PVWCF";
static const uint8_t types[] = { CELL_PUT, CELL_DELETE_VERSION, CELL_DELETE_FAMILY_VERSION,
                                 CELL_DELETE_COLUMN, CELL_DELETE_FAMILY };

struct cell_list parse_cells(const char *text, struct arena *arena)
{
    struct cell_list list = { ARENA_NEW(arena, struct streamed_cell, strlen(text) / 6 + 1), 0 };
    while (*text != '\0') {
        struct streamed_cell *next = &list.cells[list.count++];
        const char *slash = strchr(text, '/');
        const char *at = strchr(text, '@');
        char *end;
        next->cell.row = span_of(text, (size_t)(slash - text));
        next->cell.qualifier = span_of(slash + 1, (size_t)(at - slash - 1));
        next->cell.timestamp = strtoll(at + 1, &end, 10);
        next->cell.type = types[strchr(type_letters, *end) - type_letters];
        next->sequence_id = strtoull(end + 2, &end, 10);
        text = end + strspn(end, " ");
    }
    return list;
}

const char *format_cell(const struct cell *cell, uint64_t sequence_id, struct arena *arena)
{
    const uint8_t *type = memchr(types, cell->type, sizeof types);
    require(type != NULL);
    return arena_format(arena, "%s/%s@%" PRId64 "%c#%" PRIu64, printable(cell->row).text,
                        printable(cell->qualifier).text, cell->timestamp,
                        type_letters[type - types], sequence_id);
}

const char *join_words(const char *words, const char *word, struct arena *arena)
{
    return words[0] == '\0' ? word : arena_format(arena, "%s %s", words, word);
}

struct region_directory *sample_region(struct sample *sample, const char *start, const char *end)
{
    struct region_info *info = ARENA_NEW(&sample->arena, struct region_info, 1);
    const uint64_t id = 1 + strlen(end); /* So that a lower daughter differs from its parent. */
    *info = region_info_make(&sample->arena, SPAN_LITERAL("ns:t"), span_of_text(start),
                             span_of_text(end), id);
    struct region_directory *directory = ARENA_NEW(&sample->arena, struct region_directory, 1);
    *directory = (struct region_directory){
        .fs = sample->fs, .root = ROOT, .info = info, .schema = sample->schema
    };
    return directory;
}

struct sample *sample_create(struct file_system *fs)
{
    struct sample *sample = memory_alloc(1, sizeof *sample);
    sample->fs = fs != NULL ? fs : memory_file_system_create();
    sample->schema = arena_alloc_zeroed(&sample->arena, table_schema_bytes(2));
    sample->schema->family_count = 2;
    for (int i = 0; i < 2; i++)
        sample->schema->families[i] = (struct family_schema){ .max_versions = 10,
                                                              .ttl_ms = TTL_FOREVER,
                                                              .name_bytes = 1,
                                                              .name = { (uint8_t) "fg"[i] } };
    sample->directory = sample_region(sample, "", "");
    sample->rewrite = (struct rewrite){ .directory = sample->directory,
                                        .least_read_point = UINT64_MAX,
                                        .now_ms = NOW_MS };
    if (fs == NULL)
        require(file_system_make_path(
            sample->fs, region_directory_path(sample->directory, &sample->arena), &sample->error));
    return sample;
}

void sample_destroy(struct sample *sample)
{
    store_files_release(&sample->held);
    memory_file_system_destroy(sample->fs);
    arena_release(&sample->arena);
    free(sample);
}

static struct store_files hold(struct sample *sample, struct store_files files)
{
    const struct store_files copy = { ARENA_NEW(&sample->arena, struct store_file *, files.count),
                                      files.count };
    for (size_t i = 0; i < files.count; i++) {
        copy.files[i] = files.files[i];
        store_files_add(&sample->held, files.files[i]);
    }
    free(files.files);
    return copy;
}

bool try_flush(struct sample *sample, struct cell_list f_cells, struct cell_list g_cells)
{
    /* Static, because a table that the memstore outgrows is refunded later, by RCU. */
    static struct memory_budget budget = { .limit_bytes = GIB };
    struct memstore *memstore = memstore_create(&budget, sample->rewrite.directory->info->is_meta);
    const struct cell_list lists[] = { f_cells, g_cells };
    uint64_t highest = 0;
    for (uint16_t family = 0; family < 2; family++) {
        for (size_t i = 0; i < lists[family].count; i++) {
            const struct streamed_cell *next = &lists[family].cells[i];
            const struct span row = next->cell.row;
            memstore_add(memstore, memstore_claim_row(memstore, row, row_hash(row)), &next->cell,
                         family, next->sequence_id);
            highest = MAX(highest, next->sequence_id);
        }
    }
    struct store_files written;
    const bool is_flushed =
        flush_memstore(&sample->rewrite, memstore, highest, &written, &sample->error);
    hold(sample, written);
    memstore_destroy(memstore);
    return is_flushed;
}

struct store_file *flush_cells(struct sample *sample, const char *f_cells)
{
    require(try_flush(sample, parse_cells(f_cells, &sample->arena), (struct cell_list){ 0 }));
    return sample->held.files[sample->held.count - 1];
}

struct store_files load_files(struct sample *sample, const struct region_directory *directory)
{
    struct store_files files;
    if (!region_directory_load(directory, &files, &sample->error))
        fail_msg("%s", sample->error.message);
    return hold(sample, files);
}

struct store_file *try_compact(struct sample *sample, struct store_files inputs, bool has_all_files)
{
    struct store_file *output =
        compact_files(&sample->rewrite, inputs.files, inputs.count, has_all_files, &sample->error);
    if (output != NULL)
        store_files_add(&sample->held, output);
    return output;
}

const char *file_text(struct sample *sample, const struct store_file *file)
{
    const char *text = "";
    struct hfile_stream *stream = hfile_stream_open(file->hfile, file->start_row);
    for (;;) {
        const struct streamed_cell *next;
        require(hfile_stream_next(stream, &next, &sample->error));
        if (next == NULL ||
            (file->end_row.len > 0 && span_compare(next->cell.row, file->end_row) >= 0))
            break;
        const uint64_t id =
            file->bulk_sequence_id != 0 ? file->bulk_sequence_id : next->sequence_id;
        text = join_words(text, format_cell(&next->cell, id, &sample->arena), &sample->arena);
    }
    hfile_stream_close(stream);
    return text;
}

const char *region_text(struct sample *sample, const struct region_directory *directory)
{
    const struct store_files files = load_files(sample, directory);
    const char *text = "";
    for (size_t i = 0; i < files.count; i++)
        text = arena_format(&sample->arena, "%s%s%s", text, i > 0 ? " | " : "",
                            file_text(sample, files.files[i]));
    return text;
}

static void make_parent(struct sample *sample, const char *path)
{
    require(file_system_make_path(sample->fs, dirname(arena_format(&sample->arena, "%s", path)),
                                  &sample->error));
}

void write_hfile(struct sample *sample, const char *path, const char *family, const char *cells,
                 const struct hfile_origin *origin)
{
    make_parent(sample, path);
    const struct hfile_writer_options options = { .created_ms = NOW_MS };
    struct hfile_writer *writer = hfile_writer_create(sample->fs, path, &options, &sample->error);
    require(writer != NULL);
    const struct cell_list list = parse_cells(cells, &sample->arena);
    for (size_t i = 0; i < list.count; i++) {
        list.cells[i].cell.family = span_of_text(family);
        require(hfile_writer_add(writer, &list.cells[i].cell, list.cells[i].sequence_id,
                                 &sample->error));
    }
    require(hfile_writer_finish(writer, origin, &sample->error));
}

void write_file(struct sample *sample, const char *path, struct span content)
{
    make_parent(sample, path);
    require(file_system_replace(sample->fs, path, content, &sample->error));
}

struct span read_file(struct sample *sample, const char *path)
{
    struct span content;
    require(
        file_system_read_whole(sample->fs, path, GIB, &sample->arena, &content, &sample->error));
    return content;
}

bool exists(struct sample *sample, const char *path)
{
    struct file_status status;
    require(sample->fs->stat(sample->fs, path, &status, &sample->error));
    return status.kind != FILE_ABSENT;
}

size_t count_names(struct sample *sample, const char *path)
{
    struct file_names names = { 0 };
    if (exists(sample, path))
        require(sample->fs->list(sample->fs, path, &sample->arena, &names, &sample->error));
    return names.count;
}

const char *path_in(struct sample *sample, const struct region_directory *directory,
                    const char *folder, const char *name)
{
    return arena_format(&sample->arena, "%s/%s%s%s",
                        region_directory_path(directory, &sample->arena), folder,
                        name[0] == '\0' ? "" : "/", name);
}

const char *archived(struct sample *sample, const char *path)
{
    return arena_format(&sample->arena, ROOT "/archive%s", path + strlen(ROOT));
}

struct fault {
    unsigned started;
    unsigned first_failing;
    bool persists;
};

static bool fails(void *context, enum file_action action)
{
    (void)action;
    struct fault *fault = context;
    const unsigned index = fault->started++;
    return fault->persists ? index >= fault->first_failing : index == fault->first_failing;
}

/* False if the action ended before it came to the fault. */
static bool run_with_fault(const struct fault_sweep *sweep, struct fault fault)
{
    struct sample *sample = sample_create(NULL);
    sweep->prepare(sample);
    memory_file_system_observe(sample->fs, (struct file_observer){ fails, &fault });
    const bool has_succeeded = sweep->act(sample);
    memory_file_system_observe(sample->fs, (struct file_observer){ 0 });
    const bool has_met_fault = fault.started > fault.first_failing;
    assert_true(has_succeeded || has_met_fault);

    struct sample *outcomes[] = { sample_create(memory_file_system_after_kill(sample->fs)),
                                  sample_create(memory_file_system_after_power_loss(sample->fs)),
                                  sample };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        sweep->check(outcomes[i], has_succeeded);
        sample_destroy(outcomes[i]);
    }
    return has_met_fault;
}

void sweep_faults(const struct fault_sweep *sweep)
{
    unsigned index = 0;
    while (run_with_fault(sweep, (struct fault){ .first_failing = index }) &&
           run_with_fault(sweep, (struct fault){ .first_failing = index, .persists = true }))
        index++;
    assert_true(index > 0);
}
