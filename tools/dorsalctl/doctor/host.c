#include "tools/dorsalctl/doctor/host.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Declares path, from the format and the arguments of the function that it is in. */
#define FORMAT_PATH()                                      \
    va_list arguments;                                     \
    va_start(arguments, format);                           \
    const char *path = path_from(host, format, arguments); \
    va_end(arguments)

static const char *path_from(const struct host *host, const char *format, va_list arguments)
{
    char path[PATH_MAX + 1]; /* One that is cut short is still too long to name another file. */
    vsnprintf(path, sizeof path, format, arguments);
    return arena_format(host->arena, "%s%s", host->root, path);
}

const char *host_path(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    return path;
}

bool host_has(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    return access(path, F_OK) == 0;
}

/* To its end, since the files of /proc and /sys do not know their sizes. */
static char *read_text(const char *path, struct arena *arena)
{
    FILE *file = fopen(path, "re");
    char *content = NULL;
    size_t capacity = 0;
    ssize_t length = file == NULL ? 0 : getdelim(&content, &capacity, '\0', file);
    if (length > 0 && content[length - 1] == '\n')
        length--;
    char *text = arena_format(arena, "%.*s", (int)MAX(length, 0), length > 0 ? content : "");
    free(content);
    if (file != NULL)
        fclose(file);
    return text;
}

char *host_text(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    return read_text(path, host->arena);
}

int64_t host_number(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    const char *text = read_text(path, host->arena);
    return isdigit((unsigned char)text[0]) ? strtoll(text, NULL, 0) : -1;
}

const char *host_link(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) < 0
               ? ""
               : arena_format(host->arena, "%s", basename(target));
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct file_names host_list(const struct host *host, const char *format, ...)
{
    FORMAT_PATH();
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_child, versionsort);
    struct file_names list = { .count = (size_t)MAX(count, 0) };
    list.names = ARENA_NEW(host->arena, const char *, list.count);
    for (size_t i = 0; i < list.count; i++) {
        list.names[i] = arena_format(host->arena, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return list;
}

bool cpu_list_parse(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (char *end; isdigit((unsigned char)text[0]); text = end + 1) {
        const unsigned long first = strtoul(text, &end, 10);
        unsigned long last = first;
        if (end[0] == '-' && isdigit((unsigned char)end[1]))
            last = strtoul(end + 1, &end, 10);
        if (last < first || last >= CPU_SETSIZE)
            return false;
        for (size_t cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
        if (*end != ',')
            return *end == '\0';
    }
    return false;
}

const char *cpu_list_text(const cpu_set_t *cpus, struct arena *arena)
{
    const char *text = "";
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        const size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        text = arena_format(arena, "%s%s%zu", text, text[0] != '\0' ? "," : "", first);
        if (cpu > first)
            text = arena_format(arena, "%s-%zu", text, cpu);
    }
    return text;
}
