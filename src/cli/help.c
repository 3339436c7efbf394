#include "cli/help.h"

#include "cli/commands.h"

#define FLAG_WIDTH 29

const char *help_command(struct invocation *invocation)
{
    const char *action = invocation->action ? invocation->action->name : NULL;

    return arena_format(&invocation->arena, "lapse %s%s%s", invocation->command->name,
                        action ? " " : "", action ? action : "")
        .at;
}

static void print_flag(const struct flag *flag)
{
    int width = printf("  %s %s", flag->name, flag->value ? flag->value : "");

    printf("%*s %s%s", MAX(FLAG_WIDTH - width, 0), "", flag->help,
           flag->kind >= FLAG_WORDS ? "; may be repeated" : "");
    if (flag->variable != NULL) {
        printf(" [%s]", flag->variable);
    }
    putchar('\n');
}

static void print_common(void)
{
    puts("\nFor every action:");
    for (const struct flag *flag = client_flags; flag->name != NULL; flag++) {
        print_flag(flag);
    }
    puts("\nThe API key, if the server needs one, is read from LAPSE_KEY.\n"
         "Exit status: 0 done, 1 no answer or another failure, 2 bad arguments or a bad file,\n"
         "3 refused by the rules, 4 not found or nothing to import, 5 not allowed.");
}

void help_print_usage(FILE *out)
{
    fputs("lapse holds stock for unpaid orders, closes them on time, and fires delayed tasks.\n\n"
          "Usage: lapse COMMAND [FLAGS]\n\n",
          out);
    for (const struct command *command = commands; command->name != NULL; command++) {
        fprintf(out, "  %-14s %s\n", command->name, command->summary);
    }
}

void help_print_command(const struct command *command)
{
    printf("Usage: lapse %s [ACTION] [ARGUMENTS]\n\n", command->name);
    for (const struct action *action = command->actions; action->name != NULL; action++) {
        printf("  %-11s %s%s\n", action->name, action->summary,
               action == command->actions ? " (the default)" : "");
    }
    puts("\nExamples:");
    for (const struct action *action = command->actions; action->name != NULL; action++) {
        printf("  lapse %s %s %s\n", command->name, action->name, action->example);
    }
    print_common();
    printf("\nFor an action's own flags, try `lapse %s ACTION --help`.\n", command->name);
}

void help_print_action(struct invocation *invocation)
{
    const struct action *action = invocation->action;
    const char *command = help_command(invocation);

    printf("Usage: %s", command);
    for (const struct flag **flag = invocation->flags.at; *flag != NULL; flag++) {
        if ((*flag)->name[0] != '-') {
            printf((*flag)->is_required ? " %s" : " [%s]", (*flag)->name);
        } else if ((*flag)->is_required) {
            printf(" %s %s", (*flag)->name, (*flag)->value);
        }
    }
    printf(" [FLAGS]\n\n%s.\n\n", action->summary ? action->summary : invocation->command->summary);
    /* The common flags come last, and have their own heading. */
    for (const struct flag **flag = invocation->flags.at; *flag && *flag != client_flags; flag++) {
        print_flag(*flag);
    }
    if (action->example != NULL) {
        printf("\nExample:\n  %s %s\n", command, action->example);
    }
    if (invocation->command->view != NULL) {
        print_common();
    }
}
