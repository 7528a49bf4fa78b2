/*
 * One key of the settings. This is private to settings.c, which decides what value a key gets,
 * setting_table.c, which lists the keys, and setting_values.c, which parses the values.
 */
#ifndef DORSAL_SETTING_H
#define DORSAL_SETTING_H

#include "base/settings.h"

#define QUOTA "hbase.quota."
#define AVERAGE_RATE_LIMITER "org.apache.hadoop.hbase.quotas.AverageIntervalRateLimiter"
#define FIXED_RATE_LIMITER "org.apache.hadoop.hbase.quotas.FixedIntervalRateLimiter"

struct setting;

/* Stores the value in the setting's field and returns NULL, or says what is wrong with it. */
typedef const char *setting_parser(const struct setting *setting, const char *value, void *field,
                                   struct arena *arena);

struct setting {
    const char *key; /* A glob pattern. */
    setting_parser *parse;
    const char *default_value; /* For a refusal, the one value that asks for nothing. */
    size_t offset;
    int64_t min;
    int64_t max;
    const char *feature; /* What a refusal lacks. */
    const char *const *choices;
    bool is_harmless;
    bool is_for_members;
};

/* A key takes the first entry that it matches. */
extern const struct setting setting_table[];
extern const size_t setting_count;

setting_parser setting_parse_number, setting_parse_size, setting_parse_decimal, setting_parse_flag,
    setting_parse_choice, setting_parse_text, setting_parse_root, setting_parse_host,
    setting_parse_znode, setting_parse_directories, setting_parse_rate_limiter,
    setting_parse_default_limit, setting_parse_version;

/* These two store nothing. */
setting_parser setting_refuse, setting_check_coprocessors;

/* The values that it takes, in words. */
const char *setting_range(const struct setting *setting, struct arena *arena);

#endif
