#include "cli/client/help.h"

#include <stdio.h>

#define FLAG_WIDTH 29

const char *help_command(struct invocation *invocation)
{
    const char *action = invocation->action ? invocation->action->name : NULL;

    return arena_format(&invocation->arena, "lapse %s%s%s", invocation->group->name,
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

static void print_flags(const struct flag *flags)
{
    for (; flags != NULL && flags->name != NULL; flags++) {
        print_flag(flags);
    }
}

static void print_common(void)
{
    puts("\nFor every action:");
    print_flags(client_flags);
    puts("\nThe API key, if the server needs one, is read from LAPSE_KEY.\n"
         "Exit status: 0 done, 1 no answer or another failure, 2 bad arguments or a bad file,\n"
         "3 refused by the rules, 4 not found or nothing to import, 5 not allowed.");
}

void help_print_group(const struct group *group)
{
    printf("Usage: lapse %s [ACTION] [ARGUMENTS]\n\n", group->name);
    for (const struct action *action = group->actions; action->name != NULL; action++) {
        printf("  %-11s %s%s\n", action->name, action->summary,
               action == group->actions ? " (the default)" : "");
    }
    puts("\nExamples:");
    for (const struct action *action = group->actions; action->name != NULL; action++) {
        printf("  lapse %s %s %s\n", group->name, action->name, action->example);
    }
    print_common();
    printf("\nFor an action's own flags, try `lapse %s ACTION --help`.\n", group->name);
}

void help_print_action(struct invocation *invocation)
{
    const struct action *action = invocation->action;
    const char *command = help_command(invocation);

    printf("Usage: %s", command);
    for (const struct flag **flag = invocation->flags; *flag != NULL; flag++) {
        if ((*flag)->name[0] != '-') {
            printf((*flag)->is_required ? " %s" : " [%s]", (*flag)->name);
        } else if ((*flag)->is_required) {
            printf(" %s %s", (*flag)->name, (*flag)->value);
        }
    }
    printf(" [FLAGS]\n\n%s.\n\n", action->summary);
    print_flags(action->flags);
    print_flags(action->more_flags);
    printf("\nExample:\n  %s %s\n", command, action->example);
    if (invocation->group->view != NULL) {
        print_common();
    }
}
