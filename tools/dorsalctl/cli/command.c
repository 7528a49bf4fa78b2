#include "tools/dorsalctl/cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/dorsalctl/cli/escapes.h"

const struct flag global_flags[] = {
    { .name = "zookeeper",
      .value = "HOST:PORT",
      .help = "find the cluster in ZooKeeper: HOST:PORT[,...][:/parent]" },
    { .name = "bootstrap",
      .value = "HOST:PORT",
      .help = "find it by asking a server (127.0.0.1:16020)" },
    { .name = "timeout", .value = "SECONDS", .help = "give up on a call after this long (60)" },
    { .name = "file-prefix",
      .value = "NAME",
      .help = "for stats and top: the EAL file prefix of the dorsald" },
    { .name = "json", .help = "print JSON, one value on each line" },
    { .name = "help", .help = "explain, with examples" },
    { .name = "version", .help = "print the version" },
    { 0 },
};

void complain(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct arena arena = { 0 };
    fflush(stdout);
    fprintf(stderr, "dorsalctl: %s\n", escape_message(message, &arena));
    arena_release(&arena);
}

const char *flag_value(const struct invocation *call, const char *name)
{
    for (size_t i = 0; i < call->flag_count; i++)
        if (strcmp(call->flags[i].name, name) == 0)
            return call->flags[i].value;
    return NULL;
}

const char **flag_values(struct invocation *call, const char *name, size_t *count)
{
    const char **values = ARENA_NEW(&call->arena, const char *, call->flag_count);
    *count = 0;
    for (size_t i = 0; i < call->flag_count; i++)
        if (strcmp(call->flags[i].name, name) == 0)
            values[(*count)++] = call->flags[i].value;
    return values;
}

bool read_number(const char *what, const char *text, int64_t least, int64_t most, int64_t *number)
{
    char *end;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || value < least || value > most)
        return fail(false, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                    what, least, most, text);
    *number = value;
    return true;
}

bool flag_number(const struct invocation *call, const char *name, int64_t least, int64_t most,
                 int64_t *number)
{
    const char *text = flag_value(call, name);
    char what[64];
    snprintf(what, sizeof what, "--%s", name);
    return text == NULL || read_number(what, text, least, most, number);
}

/* The HBase shell's habit of list_snapshots finds list-snapshots. */
static bool is_named(const struct command *command, const char *word)
{
    const char *name = command->name;
    for (; *name != '\0' && (*name == *word || (*name == '-' && *word == '_')); name++)
        word++;
    return *name == '\0' && *word == '\0';
}

static enum outcome take_command(struct invocation *call, const struct command_group *groups,
                                 const char *word)
{
    const char *similar = NULL;
    for (; groups->title != NULL; groups++)
        for (const struct command *const *command = groups->commands; *command != NULL; command++) {
            if (is_named(*command, word)) {
                call->command = *command;
                return OUTCOME_OK;
            }
            if (similar == NULL && strncasecmp((*command)->name, word, 3) == 0)
                similar = (*command)->name;
        }
    if (similar != NULL)
        return fail(OUTCOME_USAGE,
                    "there is no command '%s'. Did you mean '%s'? See dorsalctl --help", word,
                    similar);
    return fail(OUTCOME_USAGE, "there is no command '%s'; see dorsalctl --help", word);
}

static const struct flag *find_flag(const struct flag *flags, struct span name)
{
    for (; flags != NULL && flags->name != NULL; flags++)
        if (span_equal(span_of_text(flags->name), name))
            return flags;
    return NULL;
}

/* *words is at the flag, and moves on to its value if that is a word of its own. */
static enum outcome take_flag(struct invocation *call, char ***words)
{
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words;
    const struct span name = span_of(word + 2, strcspn(word + 2, "="));
    const struct flag *flag = find_flag(global_flags, name);
    if (flag == NULL && call->command != NULL)
        flag = find_flag(call->command->flags, name);
    if (flag == NULL && call->command == NULL)
        return fail(OUTCOME_USAGE, "unknown option %s; a command's own options follow its name",
                    word);
    if (flag == NULL)
        return fail(OUTCOME_USAGE,
                    "unknown option %s; see dorsalctl %s --help, or put -- before it if it is data",
                    word, call->command->name);
    if (!flag->may_repeat && flag->value != NULL && flag_is_set(call, flag->name))
        return fail(OUTCOME_USAGE, "--%s may be given only once", flag->name);

    const char *value = strchr(word, '=');
    if (value != NULL && flag->value == NULL)
        return fail(OUTCOME_USAGE, "--%s takes no value", flag->name);
    if (value != NULL)
        value++;
    else if (flag->value == NULL)
        value = "";
    else if ((value = *++*words) == NULL || strncmp(value, "--", 2) == 0)
        return fail(OUTCOME_USAGE, "--%s needs a value: --%s %s", flag->name, flag->name,
                    flag->value);
    call->flags[call->flag_count++] = (struct given_flag){ flag->name, value };
    return OUTCOME_OK;
}

static enum outcome check_argument_count(const struct invocation *call)
{
    const struct command *command = call->command;
    const char *synopsis = command->arguments;
    size_t needed = 0;
    size_t allowed = 0;
    for (const char *word = synopsis; *word != '\0'; word += strspn(word, " ")) {
        needed += memchr(synopsis, '[', (size_t)(word - synopsis) + 1) == NULL;
        allowed++;
        word += strcspn(word, " ");
    }
    const bool is_short = call->argument_count < needed;
    if (!is_short && (call->argument_count <= allowed || strstr(synopsis, "...") != NULL))
        return OUTCOME_OK;
    return fail(OUTCOME_USAGE, "too %s arguments. Usage: dorsalctl %s%s%s",
                is_short ? "few" : "many", command->name, allowed > 0 ? " " : "", synopsis);
}

/* Only "--name" and "-h" are flags, so a value such as -5 needs no care. */
enum outcome invocation_read(struct invocation *call, const struct command_group *groups, int argc,
                             char **argv)
{
    *call = (struct invocation){ 0 };
    call->arguments = ARENA_NEW(&call->arena, const char *, (size_t)argc);
    call->flags = ARENA_NEW(&call->arena, struct given_flag, (size_t)argc);
    bool takes_flags = true;
    for (char **word = argv + 1; *word != NULL; word++) {
        enum outcome outcome = OUTCOME_OK;
        if (takes_flags && strcmp(*word, "--") == 0)
            takes_flags = false;
        else if (takes_flags && (strncmp(*word, "--", 2) == 0 || strcmp(*word, "-h") == 0))
            outcome = take_flag(call, &word);
        else if (call->command != NULL)
            call->arguments[call->argument_count++] = *word;
        else if (strcmp(*word, "help") == 0)
            call->flags[call->flag_count++] = (struct given_flag){ "help", "" };
        else
            outcome = take_command(call, groups, *word);
        if (outcome != OUTCOME_OK)
            return outcome;
    }
    call->wants_json = flag_is_set(call, "json");
    if (call->command == NULL || flag_is_set(call, "help") || flag_is_set(call, "version"))
        return OUTCOME_OK;
    if (flag_is_set(call, "zookeeper") && flag_is_set(call, "bootstrap"))
        return fail(OUTCOME_USAGE, "--zookeeper and --bootstrap exclude each other");
    return check_argument_count(call);
}
