/* A subcommand: its words, its options and what runs it. Each lives in a file of its own. */
#pragma once

#include "model/options.h"
#include "process/options.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

struct command_option {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
};

/* The options that several commands share. */
enum option_group {
    OPTIONS_JSON = 1 << 0,   /* --json, --format text|json */
    OPTIONS_FILES = 1 << 1,  /* --exe, --sysroot, --debug-dir, --cache-dir, --no-cache */
    OPTIONS_REPORT = 1 << 2, /* --locals, --no-fold, the value limits, --format sentry, ... */
    OPTIONS_VALUES = 1 << 3, /* the value limits alone */
    OPTIONS_HTML = 1 << 3,   /* --format html */
};

struct invocation {
    const struct command *command;
    struct arena *arena; /* lives until the command returns */
    char **operands;
    size_t operand_count;
    struct analysis_options analysis;
    struct report_options report;
    const char **own_values; /* read through invocation_option */
};

enum { ANY_NUMBER = 1 << 30 };

struct command {
    const char *name;
    const char *operands; /* as the help shows them: "CORE ADDRESS..." */
    size_t least_operands, most_operands;
    const char *summary;  /* one line, lower case, no full stop */
    const char *examples; /* lines indented by two spaces */
    unsigned rank;        /* its position in the help */
    unsigned option_groups;
    const struct command_option *options; /* its own, up to one without a name; or NULL */
    enum exit_status (*run)(const struct invocation *invocation);
};

/* Adds a command to the program. The linker collects them into one table. */
#define REGISTER_COMMAND(definition)                                                               \
    __attribute__((used, section("corewalk_commands"))) static const struct command                \
        *const registered_##definition = &(definition)

/* The value of one of the command's own options: "" for a flag, NULL if it was not given. */
const char *invocation_option(const struct invocation *invocation, const char *name);
