#include "tools/dorsal-bench/histogram.h"

#include "base/random.h"
#include "tests/support/unit.h"

static struct histogram histogram;

static int compare(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(quantiles_are_never_low_and_at_most_a_thousandth_high)
{
    uint64_t values[1000];
    for (unsigned seed = 1; seed <= 5; seed++) {
        struct random random = { seed };
        memset(&histogram, 0, sizeof histogram);
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            const uint32_t shift = random_below(&random, 64);
            values[i] = i == 0 ? UINT64_MAX : random_next(&random) >> shift;
            histogram_add(&histogram, values[i]);
        }
        qsort(values, COUNT_OF(values), sizeof *values, compare);
        for (unsigned thousandths = 1; thousandths <= 1000; thousandths++) {
            const uint64_t exact = values[thousandths - 1];
            const uint64_t found = histogram_quantile(&histogram, thousandths);
            if (found < exact || found - exact > exact / 1000)
                fail_msg("quantile %u is off with seed %u", thousandths, seed);
        }
    }
}

TEST(rank_between_two_values_takes_the_higher)
{
    memset(&histogram, 0, sizeof histogram);
    for (uint64_t value = 1; value <= 10; value++)
        histogram_add(&histogram, value);
    assert_int_equal(histogram_quantile(&histogram, 500), 5);
    assert_int_equal(histogram_quantile(&histogram, 990), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_never_low_and_at_most_a_thousandth_high),
        cmocka_unit_test(rank_between_two_values_takes_the_higher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
