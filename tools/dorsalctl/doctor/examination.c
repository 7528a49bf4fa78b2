#include "tools/dorsalctl/doctor/examination.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cli/output.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/"

static const char *const level_names[] = {
    [LEVEL_OK] = "ok",
    [LEVEL_NOTE] = "note",
    [LEVEL_WARNING] = "warning",
    [LEVEL_PROBLEM] = "problem",
};

void report(struct examination *exam, struct finding finding, const char *format, ...)
{
    exam->problem_count += finding.level == LEVEL_PROBLEM;
    exam->warning_count += finding.level == LEVEL_WARNING;
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *message = escape_message(line, exam->host.arena);
    const char *caution =
        finding.caution != NULL ? escape_message(finding.caution, exam->host.arena) : NULL;
    if (exam->wants_json) {
        print_json(json_pack("{ss ss ss ss? ss?}", "check", finding.check, "level",
                             level_names[finding.level], "message", message, "caution", caution,
                             "fix", finding.fix));
        return;
    }
    printf("%-8s %-10s %s\n", level_names[finding.level], finding.check, message);
    if (caution != NULL)
        printf("%-8s %-10s %s\n", "", "CAUTION:", caution);
    if (finding.fix != NULL)
        printf("%-8s %-10s %s\n", "", "fix:", finding.fix);
}

bool is_plain_word(const char *text)
{
    return text[0] != '\0' && text[strspn(text, PLAIN_CHARACTERS)] == '\0';
}

const char *shell_word(const struct examination *exam, const char *text)
{
    if (is_plain_word(text))
        return text;
    const size_t length = strlen(text);
    char *inside = ARENA_NEW(exam->host.arena, char, 4 * length + 1);
    char *end = inside;
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte > '~' || byte == '\'' || byte == '\\')
            end += sprintf(end, "\\x%02X", byte);
        else
            *end++ = text[i];
    }
    return TEXT(exam, "%s'%s'", end == inside + length ? "" : "$", inside);
}

const char *program_word(const struct examination *exam, const char *name)
{
    char own[PATH_MAX];
    if (exam->host.root[0] != '\0' || realpath("/proc/self/exe", own) == NULL)
        return name;
    const char *beside = TEXT(exam, "%.*s%s", (int)(basename(own) - own), own, name);
    return access(beside, X_OK) == 0 ? shell_word(exam, beside) : name;
}

bool account_may(const struct account *account, const struct stat *file, unsigned permissions)
{
    unsigned shift = 0;
    for (int i = 0; i < account->group_count; i++)
        if (account->groups[i] == file->st_gid)
            shift = 3;
    if (account->uid == file->st_uid)
        shift = 6;
    return account->uid == 0 || (file->st_mode >> shift & permissions) == permissions;
}

bool uses(const struct examination *exam, enum device_use use)
{
    for (size_t i = 0; i < exam->device_count; i++)
        if (exam->devices[i].use == use)
            return true;
    return false;
}
