/*
 * The store against a model, with a crash or a fault at every file operation.
 * DORSAL_SEED=N runs that seed alone, and shows the store's log. DORSAL_SEEDS=N runs
 * the first N seeds.
 */
#include <inttypes.h>
#include <malloc.h>

#include "base/block_pool.h"
#include "tests/regionstore/store/scenario.h"
#include "tests/support/captured_log.h"

#define CRASH_STEPS 32
#define FAULT_STEPS 8
#define RARE_FAULT_ODDS 60
#define OPERATIONS_AFTER_FAULT 50

/* A store's stop is mostly spent asleep, waiting for grace periods. */
#define TRIAL_THREADS 12

struct crash {
    struct file_system *disk;
    struct promises promises;
    enum mishap mishap;
    char *operation;
};

struct simulation {
    struct scenario scenario;
    bool takes_crashes;
    unsigned failing_operation; /* From 1; 0 for none. */
    struct random *fault_dice;

    unsigned operation_count; /* Of those that may fail. */
    struct crash *crashes;
    size_t crash_count;
};

/* Only a sync changes what a power loss leaves, and only the others what a kill does. */
static void take_crash(struct simulation *simulation, enum file_action action, const char *path)
{
    struct scenario *scenario = &simulation->scenario;
    const bool is_sync = (action & (FILE_ACTION_SYNC | FILE_ACTION_SYNC_DIRECTORY)) != 0;
    simulation->crashes = memory_resize(simulation->crashes, simulation->crash_count + 1,
                                        sizeof *simulation->crashes);
    pthread_mutex_lock(&scenario->lock);
    simulation->crashes[simulation->crash_count++] = (struct crash){
        .disk = is_sync ? memory_file_system_after_power_loss(scenario->test.fs)
                        : memory_file_system_after_kill(scenario->test.fs),
        .promises = scenario->history.promises,
        .mishap = is_sync ? POWER_LOSS : KILL,
        .operation = memory_format("action %d on %s", action, path),
    };
    pthread_mutex_unlock(&scenario->lock);
}

/* These faults end the process by design, which is the same as a crash. */
static bool is_fatal(enum file_action action, const char *path)
{
    const unsigned writes = FILE_ACTION_APPEND | FILE_ACTION_SYNC | FILE_ACTION_SYNC_DIRECTORY;
    return (action & writes) != 0 &&
           (strstr(path, "/WALs") != NULL || strcmp(path, TEST_ROOT) == 0);
}

static bool observe(void *context, enum file_action action)
{
    struct simulation *simulation = context;
    const char *path = memory_file_system_observed_path(simulation->scenario.test.fs);
    if (simulation->takes_crashes && action != FILE_ACTION_READ)
        take_crash(simulation, action, path);
    if (is_fatal(action, path))
        return false;
    if (simulation->failing_operation > 0 &&
        simulation->operation_count == simulation->failing_operation + OPERATIONS_AFTER_FAULT)
        simulation->scenario.should_end = true;
    return ++simulation->operation_count == simulation->failing_operation ||
           (simulation->fault_dice != NULL &&
            random_below(simulation->fault_dice, RARE_FAULT_ODDS) == 0);
}

/* Numbered trials, which threads take in turn until one fails or says that it is the last. */
struct trials {
    bool (*run)(struct trials *trials, unsigned number, struct error *error);
    uint64_t seed;
    struct simulation *simulation;
    _Atomic unsigned count;
    _Atomic unsigned next;
    atomic_bool has_failed;
    struct error failure;
};

static void *take_trials(void *argument)
{
    struct trials *trials = argument;
    struct error error;
    for (unsigned number; !trials->has_failed && (number = trials->next++) < trials->count;)
        if (!trials->run(trials, number, &error) && !atomic_exchange(&trials->has_failed, true))
            trials->failure = error;
    block_pool_drain();
    return NULL;
}

static bool run_trials(struct trials *trials, struct error *error)
{
    pthread_t threads[TRIAL_THREADS];
    for (size_t i = 0; i < TRIAL_THREADS; i++)
        pthread_create(&threads[i], NULL, take_trials, trials);
    for (size_t i = 0; i < TRIAL_THREADS; i++)
        pthread_join(threads[i], NULL);
    *error = trials->failure;
    return !trials->has_failed;
}

static bool simulate(struct simulation *simulation, uint64_t seed, unsigned step_count,
                     struct error *error)
{
    struct scenario *scenario = &simulation->scenario;
    scenario->seed = seed;
    scenario->observer = (struct file_observer){ observe, simulation };
    scenario->has_faults = simulation->failing_operation > 0 || simulation->fault_dice != NULL;
    return scenario_run(scenario, step_count) ||
           error_set(error, ERROR_IO, "failing operation %u: %s", simulation->failing_operation,
                     scenario->failure.message);
}

static bool check_crash(struct trials *trials, unsigned number, struct error *error)
{
    const struct crash *crash = &trials->simulation->crashes[number];
    struct error cause;
    return scenario_check_crash(&trials->simulation->scenario, crash->disk, &crash->promises,
                                crash->mishap, &cause) ||
           error_set(error, ERROR_IO, "after a %s before %s: %s",
                     crash->mishap == KILL ? "kill" : "power loss", crash->operation,
                     cause.message);
}

static bool simulate_with_crashes(uint64_t seed, struct random *fault_dice, struct error *error)
{
    struct simulation simulation = { .takes_crashes = true, .fault_dice = fault_dice };
    bool is_right = simulate(&simulation, seed, CRASH_STEPS, error);
    struct trials trials = { .run = check_crash,
                             .simulation = &simulation,
                             .count = (unsigned)simulation.crash_count };
    is_right = is_right && run_trials(&trials, error);
    print_message("%zu crashes\n", simulation.crash_count);
    for (size_t i = 0; i < simulation.crash_count; i++)
        free(simulation.crashes[i].operation);
    free(simulation.crashes);
    return is_right &&
           (trials.count > CRASH_STEPS || error_set(error, ERROR_IO, "too few crashes"));
}

static bool crash_everywhere(uint64_t seed, struct error *error)
{
    return simulate_with_crashes(seed, NULL, error);
}

static bool crash_among_faults(uint64_t seed, struct error *error)
{
    return simulate_with_crashes(seed, &(struct random){ seed }, error);
}

static bool fail_once(struct trials *trials, unsigned number, struct error *error)
{
    struct simulation simulation = { .failing_operation = number + 1 };
    const bool is_right = simulate(&simulation, trials->seed, FAULT_STEPS, error);
    if (simulation.operation_count <= number)
        trials->count = number;
    return is_right;
}

static bool fail_everywhere(uint64_t seed, struct error *error)
{
    struct trials trials = { .run = fail_once, .seed = seed, .count = UINT32_MAX };
    const bool is_right = run_trials(&trials, error);
    print_message("%u faults\n", trials.count);
    return is_right;
}

static void for_each_seed(bool (*run)(uint64_t seed, struct error *error))
{
    const char *chosen = getenv("DORSAL_SEED");
    const char *wanted_count = getenv("DORSAL_SEEDS");
    const unsigned long count = wanted_count != NULL ? strtoul(wanted_count, NULL, 10) : 1;
    for (unsigned i = 1; i <= (chosen != NULL ? 1 : count); i++) {
        const uint64_t seed = chosen != NULL ? strtoull(chosen, NULL, 10) : i;
        /* Beforehand, in case the process dies. */
        print_message("seed %" PRIu64 "\n", seed);
        struct captured_log log;
        struct error error;
        if (chosen == NULL)
            captured_log_begin(&log);
        const bool is_right = run(seed, &error);
        if (chosen == NULL)
            captured_log_end(&log);
        if (!is_right)
            fail_msg("seed %" PRIu64 ": %s", seed, error.message);
    }
}

TEST(a_crash_at_any_file_operation_keeps_every_promise)
{
    for_each_seed(crash_everywhere);
}

TEST(a_fault_at_any_file_operation_keeps_every_promise)
{
    for_each_seed(fail_everywhere);
}

TEST(a_crash_after_faults_keeps_every_promise)
{
    for_each_seed(crash_among_faults);
}

int main(void)
{
    /* Thousands of stores come and go, and faulting their memory in again costs more than they do.
     */
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_at_any_file_operation_keeps_every_promise),
        cmocka_unit_test(a_fault_at_any_file_operation_keeps_every_promise),
        cmocka_unit_test(a_crash_after_faults_keeps_every_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
