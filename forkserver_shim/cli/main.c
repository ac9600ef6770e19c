/* main.c: picks the command, and is the one place that prints errors and chooses the exit. */
#include "afl/bitmap.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/manual.h"
#include "sim/memory_layout.h"
#include "sim/sim.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In the order of the help. */
// clang-format off
static const struct fl_command *const commands[] = {
    &fl_command_init,
    &fl_command_doctor,
    &fl_command_run,
    &fl_command_fuzz,
    &fl_command_status,
    &fl_command_shrink,
    &fl_command_report,
    &fl_command_seeds,
    &fl_command_show,
    &fl_command_encode,
    &fl_command_check,
    &fl_command_model,
    NULL,
};
// clang-format on

static void print_overview(FILE *stream) {
    fputs("faultline finds fault schedules that break a distributed system, and replays them.\n\n"
          "Usage: faultline COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (const struct fl_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\nTARGET is a target.yaml, its folder, or the name of a shipped target.\n"
          "Exit status: 0 pass, 1 finding, 2 bad usage or input, 3 inconclusive.\n"
          "`faultline COMMAND --help` describes a command; `faultline --version` gives the "
          "version.\n",
          stream);
}

static char *synopsis(const struct fl_command *command) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "faultline %s", command->name);
    fl_syntax_synopsis(&command->syntax, &text);
    return fl_buffer_take(&text);
}

static int print_help(const struct fl_command *command) {
    char *usage = synopsis(command);
    struct fl_buffer options = {0};
    if (command->more_details)
        command->more_details(&options);
    fl_buffer_printf(&options, "\nOptions:\n");
    fl_syntax_help(&command->syntax, &options);
    printf("Usage: %s\n\n%s.\n%s%s", usage, command->summary,
           command->details ? command->details : "", options.data);
    fl_buffer_free(&options);
    free(usage);
    return FL_EXIT_PASS;
}

static const struct fl_command *find_command(const char *name, struct fl_error *err) {
    for (const struct fl_command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
    }
    fl_error_set(err, "unknown command '%s'", name);
    fl_error_hint(err, "`faultline --help` lists the commands");
    struct fl_names known = {0};
    for (const struct fl_command *const *command = commands; *command; command++)
        fl_names_add(&known, (*command)->name);
    const char *meant = fl_names_nearest(&known, name);
    if (meant)
        fl_error_hint(err, "did you mean `faultline %s`?", meant);
    fl_names_free(&known);
    return NULL;
}

static int run_command(const struct fl_command *command, char *const *words, struct fl_error *err) {
    struct fl_arguments arguments;
    int status = fl_arguments_parse(&arguments, &command->syntax, words, err);
    if (status == 0) {
        status = arguments.help ? print_help(command) : command->run(&arguments, err);
    } else if (!err->hint[0]) {
        char *usage = synopsis(command);
        fl_error_hint(err, "usage: %s", usage);
        free(usage);
    }
    fl_arguments_free(&arguments);
    return status;
}

static int dispatch(char *const *words, struct fl_error *err) {
    /* afl-cmin asks so, if it finds that name in the program. Otherwise it expects 64 KiB. */
    if (!words[0] && getenv("AFL_DUMP_MAP_SIZE")) {
        printf("%d\n", FL_BITMAP_CELLS);
        return FL_EXIT_PASS;
    }
    if (!words[0]) {
        print_overview(stderr);
        return FL_EXIT_ERROR;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("faultline %s (simulation revision %d)\n", FL_VERSION, FL_SIM_REVISION);
        return FL_EXIT_PASS;
    }
    if (strcmp(words[0], "--man-page") == 0) {
        fl_manual_print(commands);
        return FL_EXIT_PASS;
    }
    if (strcmp(words[0], "--bash-completion") == 0) {
        fl_completion_print(commands);
        return FL_EXIT_PASS;
    }
    bool help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                strcmp(words[0], "help") == 0;
    if (help && !words[1]) {
        print_overview(stdout);
        return FL_EXIT_PASS;
    }
    const struct fl_command *command = find_command(words[help ? 1 : 0], err);
    if (!command)
        return -1;
    return help ? print_help(command) : run_command(command, words + 1, err);
}

static void print_error(const struct fl_error *err) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "error: ");
    fl_text_append_printable(&text, err->message, strlen(err->message));
    if (err->hint[0]) {
        fl_buffer_printf(&text, "\n hint: ");
        fl_text_append_printable(&text, err->hint, strlen(err->hint));
    }
    fprintf(stderr, "%s\n", text.data);
    fl_buffer_free(&text);
}

static int run_program(char **argv) {
    struct fl_error err = {0};
    int status = dispatch(argv + (argv[0] != NULL), &err);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = fl_error_set(&err, "cannot write to standard output: %s", strerror(errno));
    if (status >= 0)
        return status;
    fflush(stdout);
    print_error(&err);
    return FL_EXIT_ERROR;
}

int main(int argc, char **argv) {
    struct fl_error unknown = {0};
    const struct fl_command *command = argc > 1 ? find_command(argv[1], &unknown) : NULL;
    return command && command->simulates ? fl_memory_layout_main(run_program, argv)
                                         : run_program(argv);
}
