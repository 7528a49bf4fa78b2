/*
 * PCRE2's own match limit starts afresh at each position of the text, and does not
 * count the bytes that a repeat runs over. So the translated pattern has callouts,
 * which count both against the tree's limit.
 */
#include "regionstore/filter/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/block_pool.h"
#include "base/printable.h"
#include "regionstore/filter/java_pattern.h"

#define PATTERN_BYTES_MAX (64 * KIB)
#define BACKTRACKING_KIB_MAX (16 * KIB)
#define WORK_PER_CALLOUT 16

/* Most runs of steps end at their first. */
#define ANNOUNCED_STEPS_PER_WORK 4

/* Machine code takes as long to make as this much work, which most Gets never reach. */
#define WORK_BEFORE_JIT (16 * KIB)
#define WORK_PER_SEARCH 128

struct regex {
    struct regex *older;
    size_t rank; /* 1 for the tree's first. */
    struct filter_tree *tree;
    enum charset charset;
    pcre2_code *code;
    uint64_t work_so_far;
    size_t position; /* At the last callout. */

    /* Shared with the older ones. */
    pcre2_general_context *memory;
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

/* PCRE2 takes its memory from the thread's pool, and the tree counts it. */
struct allocation {
    _Alignas(max_align_t) size_t bytes;
};

static void *allocate(size_t bytes, void *context)
{
    struct filter_tree *tree = context;
    bytes += sizeof(struct allocation);
    struct allocation *allocation = block_pool_take(&bytes);
    allocation->bytes = bytes;
    tree->regex_bytes += bytes;
    return allocation + 1;
}

static void release(void *memory, void *context)
{
    struct filter_tree *tree = context;
    if (memory == NULL)
        return;
    struct allocation *allocation = (struct allocation *)memory - 1;
    tree->regex_bytes -= allocation->bytes;
    block_pool_release(allocation, allocation->bytes);
}

static uint64_t announced_steps(const pcre2_callout_block *block)
{
    if (block->callout_number != CALLOUT_BEFORE_REFERENCE)
        return UINT64_C(1) << block->callout_number;
    size_t longest = 0;
    for (size_t i = 1; i < block->capture_top; i++)
        longest = MAX(longest, block->offset_vector[2 * i + 1] - block->offset_vector[2 * i]);
    return block->capture_top + MIN(longest, block->subject_length - block->current_position);
}

static int count_work(pcre2_callout_block *block, void *context)
{
    struct regex *regex = context;
    const size_t position = block->current_position;
    const size_t distance = position - MIN(position, regex->position);
    regex->position = position;
    const uint64_t work =
        WORK_PER_CALLOUT + distance + announced_steps(block) / ANNOUNCED_STEPS_PER_WORK;
    return text_charge(regex->tree, block->subject_length, work) ? 0 : PCRE2_ERROR_CALLOUT;
}

static struct regex *create(struct filter_tree *tree, enum charset charset)
{
    struct regex *regex = ARENA_NEW(&tree->arena, struct regex, 1);
    if (tree->regexes != NULL) {
        *regex = *tree->regexes;
    } else {
        regex->memory = pcre2_general_context_create(allocate, release, tree);
        regex->limits = pcre2_match_context_create(regex->memory);
        regex->match = pcre2_match_data_create(1, regex->memory);
        pcre2_set_heap_limit(regex->limits, BACKTRACKING_KIB_MAX);
    }
    regex->older = tree->regexes;
    regex->rank++;
    regex->tree = tree;
    regex->charset = charset;
    regex->code = NULL;
    tree->regexes = regex;
    return regex;
}

static bool compile(struct regex *regex, struct span translation, struct error *why)
{
    if (regex->tree->work > TEXT_WORK_MAX)
        return error_set(why, ERROR_DO_NOT_RETRY, "the filter's patterns take too long to compile");
    int code;
    size_t offset;
    pcre2_compile_context *context = pcre2_compile_context_create(regex->memory);
    regex->code =
        pcre2_compile(translation.ptr, translation.len, PCRE2_UTF, &code, &offset, context);
    pcre2_compile_context_free(context);
    if (regex->code == NULL)
        pcre2_get_error_message(code, (uint8_t *)why->message, sizeof why->message);
    return regex->code != NULL;
}

static bool check_size(struct filter_parser *parser, const struct regex *regex, struct span pattern)
{
    if (regex->rank > REGEXES_MAX)
        return parser_refuse(parser, "A filter must not have over %d regular expressions",
                             REGEXES_MAX);
    return pattern.len <= PATTERN_BYTES_MAX ||
           parser_refuse(parser, "A regular expression must not exceed %zu bytes",
                         PATTERN_BYTES_MAX);
}

struct regex *regex_compile(struct filter_parser *parser, struct span pattern, uint32_t flags,
                            enum charset charset)
{
    struct regex *regex = create(parser->tree, charset);
    if (!check_size(parser, regex, pattern))
        return NULL;
    struct buffer translation = { 0 };
    struct error why;
    const bool is_compiled =
        (java_pattern_translate(text_decode(parser->tree, CHARSET_UTF_8, pattern), flags,
                                &translation, &parser->tree->work, &why) &&
         compile(regex, buffer_span(&translation), &why)) ||
        parser_refuse(parser, "The regular expression %s is refused: %s", printable(pattern).text,
                      why.message);
    buffer_release(&translation);
    return is_compiled ? regex : NULL;
}

/* If there is no machine code to be had, PCRE2 goes on interpreting. */
static void compile_to_machine_code(struct regex *regex)
{
    size_t bytes = 0;
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &bytes);
    regex->tree->regex_bytes += bytes;
    regex->tree->work += WORK_BEFORE_JIT;
}

static int search(struct regex *regex, struct span text, uint32_t options)
{
    regex->position = 0;
    pcre2_set_callout(regex->limits, count_work, regex);
    return pcre2_match(regex->code, text.ptr, text.len, 0, options | PCRE2_NO_UTF_CHECK,
                       regex->match, regex->limits);
}

bool regex_finds(struct regex *regex, struct span bytes)
{
    const uint64_t work = WORK_PER_SEARCH + bytes.len;
    if (!text_charge(regex->tree, bytes.len, work))
        return false;
    if (regex->work_so_far < WORK_BEFORE_JIT && (regex->work_so_far += work) >= WORK_BEFORE_JIT)
        compile_to_machine_code(regex);
    const struct span text = text_decode(regex->tree, regex->charset, bytes);
    int result = search(regex, text, 0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = search(regex, text, PCRE2_NO_JIT);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        text_fail_at_limit(regex->tree);
    return result >= 0;
}

void regexes_release(struct filter_tree *tree)
{
    if (tree->regexes == NULL)
        return;
    for (const struct regex *regex = tree->regexes; regex != NULL; regex = regex->older)
        pcre2_code_free(regex->code);
    pcre2_match_data_free(tree->regexes->match);
    pcre2_match_context_free(tree->regexes->limits);
    pcre2_general_context_free(tree->regexes->memory);
    tree->regexes = NULL;
}
