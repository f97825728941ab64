#include "cmd/corewalk/arguments.h"

#include "cmd/corewalk/help.h"
#include "cmd/corewalk/registry.h"
#include "cmd/corewalk/shared_options.h"
#include "cmd/corewalk/terminal.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long returns for an option that has no letter. */
enum { CODE_VERSION = 256, CODE_SHARED = 300, CODE_OWN = 400, MOST_OPTIONS = 64 };

struct option_table {
    struct option longs[MOST_OPTIONS];
    size_t count;
    char letters[2 * MOST_OPTIONS];
};

static const struct command *find_command(const char *name)
{
    FOR_EACH_COMMAND (each) {
        if (strcmp((*each)->name, name) == 0)
            return *each;
    }
    return NULL;
}

static int own_code(const struct command *command, const struct command_option *option)
{
    return option->letter ? option->letter : CODE_OWN + (int)(option - command->options);
}

static void add_option(struct option_table *table, const struct command_option *option, int code)
{
    int has_argument = option->argument ? required_argument : no_argument;
    table->longs[table->count++] = (struct option){option->name, has_argument, NULL, code};
    if (option->letter) {
        char *end = strchr(table->letters, '\0');
        end[0] = option->letter;
        end[1] = option->argument ? ':' : '\0';
    }
}

static void fill_table(struct option_table *table, const struct command *command)
{
    *table = (struct option_table){.letters = ":"};
    add_option(table, &(struct command_option){.name = "help", .letter = 'h'}, 'h');
    add_option(table, &(struct command_option){.name = "version"}, CODE_VERSION);
    for (int i = 0; SHARED_OPTIONS[i].option.name; i++)
        if (command->option_groups & SHARED_OPTIONS[i].group)
            add_option(table, &SHARED_OPTIONS[i].option, CODE_SHARED + i);
    for (const struct command_option *own = command->options; own && own->name; own++)
        add_option(table, own, own_code(command, own));
}

static bool takes_separate_value(const char *word)
{
    for (const struct shared_option *shared = SHARED_OPTIONS; shared->option.name; shared++)
        if (strncmp(word, "--", 2) == 0 && strcmp(word + 2, shared->option.name) == 0)
            return shared->option.argument != NULL;
    return false;
}

/* Takes the command's name out of the arguments. Shared options may come before it. */
static const struct command *take_command(int *argc, char **argv)
{
    int at = 1;
    while (at < *argc && argv[at][0] == '-' && argv[at][1] && strcmp(argv[at], "--") != 0)
        at += takes_separate_value(argv[at]) ? 2 : 1;
    const struct command *command = at < *argc ? find_command(argv[at]) : NULL;
    if (command)
        memmove(argv + at, argv + at + 1, ((*argc)-- - at) * sizeof *argv);
    return command;
}

static enum exit_status apply_option(struct invocation *invocation, const struct command *named,
                                     int code, const char *word)
{
    const struct command *command = invocation->command;
    if (code == '?' && optopt && strncmp(word, "--", 2) != 0)
        return terminal_usage(named, "unknown option '-%c'", optopt);
    if (code == '?')
        return terminal_usage(named, optopt ? "'%s' takes no value" : "unknown option '%s'", word);
    if (code == ':')
        return terminal_usage(named, "'%s' needs a value", word);
    struct error error;
    if (code >= CODE_SHARED && code < CODE_OWN &&
        !shared_options_apply(invocation, SHARED_OPTIONS[code - CODE_SHARED].option.name, optarg,
                              &error))
        return error.kind == ERROR_MEMORY ? terminal_fail(&error)
                                          : terminal_usage(named, "%s", error.message);
    for (const struct command_option *own = command->options; own && own->name; own++)
        if (own_code(command, own) == code)
            invocation->own_values[own - command->options] = own->argument ? optarg : "";
    return EXIT_DONE;
}

static enum exit_status check_operands(const struct invocation *invocation,
                                       const struct command *named)
{
    const struct command *command = invocation->command;
    if (invocation->operand_count < command->least_operands)
        return terminal_usage(named, "expected %s", command->operands);
    if (invocation->operand_count > command->most_operands)
        return terminal_usage(named, "unexpected argument '%s'",
                              invocation->operands[command->most_operands]);
    if (invocation->arena->failed) {
        terminal_say("out of memory");
        return EXIT_FAILED;
    }
    return EXIT_DONE;
}

bool arguments_parse(int argc, char **argv, struct invocation *invocation, enum exit_status *status)
{
    static char help[] = "--help";
    if (argc > 1 && strcmp(argv[1], "help") == 0 && access(argv[1], F_OK) != 0)
        argv[1] = help;
    const struct command *named = take_command(&argc, argv);
    invocation->command = named ? named : find_command(DEFAULT_COMMAND);
    static const char *own_values[MOST_OPTIONS];
    invocation->own_values = own_values;
    shared_options_set_defaults(invocation);

    struct option_table table;
    fill_table(&table, invocation->command);
    *status = EXIT_DONE;
    for (int code; (code = getopt_long(argc, argv, table.letters, table.longs, NULL)) != -1;) {
        if (code == 'h')
            help_print(invocation->command, !named);
        else if (code == CODE_VERSION)
            puts("corewalk " COREWALK_VERSION);
        else
            *status = apply_option(invocation, named, code, argv[optind - 1]);
        if (code == 'h' || code == CODE_VERSION || *status != EXIT_DONE)
            return false;
    }
    invocation->operands = argv + optind;
    invocation->operand_count = argc - optind;
    *status = check_operands(invocation, named);
    return *status == EXIT_DONE;
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
    const struct command_option *options = invocation->command->options;
    for (size_t i = 0; options && options[i].name; i++)
        if (strcmp(options[i].name, name) == 0)
            return invocation->own_values[i];
    return NULL;
}
