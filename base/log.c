#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"

#define MESSAGE_BYTES_MAX 1024

static void write_line(const char *level, const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES_MAX];
    vsnprintf(message, sizeof message, format, arguments);

    char escaped[MESSAGE_BYTES_MAX * 4];
    char *out = escaped;
    for (const unsigned char *in = (const unsigned char *)message; *in != '\0'; in++)
        out += sprintf(out, iscntrl(*in) ? "\\x%02X" : "%c", *in);
    *out = '\0';

    const int64_t now_ms = clock_wall_ms();
    const time_t seconds = now_ms / 1000;
    struct tm utc;
    char date[32];
    strftime(date, sizeof date, "%FT%T", gmtime_r(&seconds, &utc));
    fprintf(stderr, "%s.%03dZ %s %s\n", date, (int)(now_ms % 1000), level, escaped);
}

#define WRITE_LINE(level, format)             \
    do {                                      \
        va_list arguments;                    \
        va_start(arguments, format);          \
        write_line(level, format, arguments); \
        va_end(arguments);                    \
    } while (0)

void log_info(const char *format, ...)
{
    WRITE_LINE("INFO", format);
}

void log_warning(const char *format, ...)
{
    WRITE_LINE("WARN", format);
}

void log_error(const char *format, ...)
{
    WRITE_LINE("ERROR", format);
}

void log_fatal(const char *format, ...)
{
    WRITE_LINE("FATAL", format);
    _Exit(EXIT_FAILURE);
}
