#include "cmd/corewalk/help.h"

#include "cmd/corewalk/registry.h"
#include "cmd/corewalk/shared_options.h"

#include <stdio.h>

enum { HIGHEST_RANK = 200 };

static void print_option(const struct command_option *option)
{
    char letter[] = {'-', option->letter, ',', ' ', '\0'}, words[64];
    snprintf(words, sizeof words, "%s--%s %s", option->letter ? letter : "", option->name,
             option->argument ? option->argument : "");
    printf("  %-20s %s\n", words, option->help);
}

static void print_commands(void)
{
    puts("\nCommands:");
    for (unsigned rank = 0; rank <= HIGHEST_RANK; rank++) {
        FOR_EACH_COMMAND (each) {
            if ((*each)->rank == rank)
                printf("  %-10s %s\n", (*each)->name, (*each)->summary);
        }
    }
}

void help_print(const struct command *command, bool overview)
{
    const char *operands = command->operands ? command->operands : "";
    if (overview) {
        printf("usage: corewalk [OPTIONS] %s\n       corewalk COMMAND [OPTIONS] ...\n\n", operands);
        puts("Tell what died, where, with what values and why, from a Linux core dump.");
        print_commands();
    } else {
        printf("usage: corewalk %s [OPTIONS]%s%s\n\n%s\n", command->name, *operands ? " " : "",
               operands, command->summary);
    }
    puts("\nOptions:");
    for (const struct command_option *own = command->options; own && own->name; own++)
        print_option(own);
    for (const struct shared_option *shared = SHARED_OPTIONS; shared->option.name; shared++)
        if (command->option_groups & shared->group)
            print_option(&shared->option);
    print_option(&(struct command_option){"help", 'h', NULL, "show this help"});
    if (overview)
        print_option(&(struct command_option){"version", 0, NULL, "show the version"});
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
    if (overview)
        puts("\nExit status: 0 a report was written, 1 none could be, 2 wrong usage.\n"
             "See 'corewalk COMMAND --help' and 'man corewalk' for more.");
}
