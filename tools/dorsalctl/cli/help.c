#include "tools/dorsalctl/cli/help.h"

#include <ctype.h>

static void print_flags(FILE *out, const struct flag *flags)
{
    fputs("\nOptions:\n", out);
    for (const struct flag *flag = flags; flag->name != NULL; flag++) {
        char usage[64];
        snprintf(usage, sizeof usage, "--%s %s", flag->name, flag->value ? flag->value : "");
        fprintf(out, "  %-24s %s%s\n", usage, flag->help, flag->may_repeat ? "; may repeat" : "");
    }
}

static void print_examples(FILE *out, const char *lines)
{
    fputs("\nExamples:\n", out);
    while (*lines != '\0') {
        const size_t length = strcspn(lines, "\n");
        fprintf(out, "  dorsalctl %.*s\n", (int)length, lines);
        lines += length + (lines[length] != '\0');
    }
}

void help_print_overview(FILE *out, const struct command_group *groups)
{
    fputs("Usage: dorsalctl [--zookeeper HOST:PORT | --bootstrap HOST:PORT] COMMAND [ARGUMENT...]\n"
          "Reads, writes and administers Dorsal or HBase: by default, the local dorsald.\n",
          out);
    for (; groups->title != NULL; groups++) {
        fprintf(out, "\n%s:\n", groups->title);
        for (const struct command *const *command = groups->commands; *command != NULL; command++)
            fprintf(out, "  %-18s %s\n", (*command)->name, (*command)->summary);
    }
    print_flags(out, global_flags);
    print_examples(out, "create greetings f\n"
                        "put greetings world f:text hello\n"
                        "get greetings world\n"
                        "scan --help\n");
    fputs("\nAny byte of a key or value can be written as \\xNN, as in the HBase shell.\n"
          "\nExit status:\n"
          "  0  done                    4  no such row, table, family, peer or the like\n"
          "  1  refused or failed       5  an import or export left rows out\n"
          "  2  bad command line        6  an HFile or WAL is damaged\n"
          "  3  no server answered      7  verify found differences\n"
          "                             8  doctor found a problem\n",
          out);
}

void help_print_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: dorsalctl %s%s%s%s\n%c%s.\n", command->name,
            command->arguments[0] != '\0' ? " " : "", command->arguments,
            command->flags != NULL ? " [OPTION...]" : "", toupper(command->summary[0]),
            command->summary + 1);
    if (command->details != NULL)
        fprintf(out, "\n%s", command->details);
    if (command->flags != NULL)
        print_flags(out, command->flags);
    print_examples(out, command->examples);
    fputs("\nSee dorsalctl --help for --json, choosing a server, and the exit status.\n", out);
}
