#include "tests/support/unit.h"

#include <pthread.h>

#include "regionstore/nonce_table.h"

#define NONCES_PER_MIB 40960

static unsigned count_found(const struct nonce_table *table, uint64_t first, uint64_t count)
{
    unsigned found = 0;
    struct nonce_outcome outcome;
    for (uint64_t value = first; value < first + count; value++)
        found += nonce_table_find(table, (struct nonce){ 1, value }, &outcome);
    return found;
}

TEST(a_full_table_forgets_the_old_and_keeps_the_recent)
{
    struct nonce_table *table = nonce_table_create(MIB);
    const uint64_t added = (uint64_t)4 * NONCES_PER_MIB;
    for (uint64_t value = 0; value < added; value++)
        nonce_table_add(table, (struct nonce){ 1, value }, value, NULL);

    assert_int_equal(count_found(table, added - NONCES_PER_MIB / 8, NONCES_PER_MIB / 8),
                     NONCES_PER_MIB / 8);
    assert_in_range(count_found(table, 0, added), NONCES_PER_MIB * 99 / 100, NONCES_PER_MIB);
    assert_int_equal(count_found(table, 0, NONCES_PER_MIB / 8), 0);
    assert_int_equal(count_found(table, added, added), 0);
    nonce_table_destroy(table);
}

TEST(only_a_lone_counter_is_kept_whole)
{
    struct nonce_table *table = nonce_table_create(0);
    struct cell cell = { .value = SPAN_LITERAL("\0\0\0\0\0\0\1\2"), .timestamp = 5 };
    nonce_table_add(table, (struct nonce){ 1, 2 }, 9, &cell);
    cell.value.len--;
    nonce_table_add(table, (struct nonce){ 2, 1 }, 9, &cell);

    struct nonce_outcome outcome;
    require(nonce_table_find(table, (struct nonce){ 1, 2 }, &outcome));
    assert_true(outcome.is_counter && outcome.count == 0x102 && outcome.timestamp == 5);
    require(nonce_table_find(table, (struct nonce){ 2, 1 }, &outcome));
    assert_true(!outcome.is_counter && outcome.sequence_id == 9);
    assert_false(nonce_table_find(table, (struct nonce){ 2, 2 }, &outcome));
    nonce_table_destroy(table);
}

struct owner {
    pthread_t thread;
    struct nonce_table *table;
    uint64_t group;
    unsigned found_count;
    unsigned wrong_count;
};

static void *add_and_find(void *argument)
{
    struct owner *owner = argument;
    for (uint64_t value = 0; value < 50000; value++) {
        const struct nonce nonce = { owner->group, value };
        struct nonce_outcome outcome;
        nonce_table_add(owner->table, nonce, value << 8 | owner->group, NULL);
        if (nonce_table_find(owner->table, nonce, &outcome)) {
            owner->found_count++;
            owner->wrong_count += outcome.sequence_id != (value << 8 | owner->group);
        }
    }
    return NULL;
}

TEST(owners_that_share_one_bucket_never_get_each_others_outcomes)
{
    struct nonce_table *table = nonce_table_create(0);
    struct owner owners[3];
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        owners[i] = (struct owner){ .table = table, .group = i };
        pthread_create(&owners[i].thread, NULL, add_and_find, &owners[i]);
    }
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        pthread_join(owners[i].thread, NULL);
        assert_true(owners[i].found_count > 0 && owners[i].wrong_count == 0);
    }
    nonce_table_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_table_forgets_the_old_and_keeps_the_recent),
        cmocka_unit_test(only_a_lone_counter_is_kept_whole),
        cmocka_unit_test(owners_that_share_one_bucket_never_get_each_others_outcomes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
