/* From the words of a command line to an action and its arguments. */
#include <ctype.h>
#include <stdlib.h>

#include "base/invariant.h"
#include "cli/client/help.h"
#include "cli/client/invocation.h"

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* "-" is standard input, and "-5" is a number. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !isdigit((unsigned char)word[1]);
}

static void gather_flags(struct invocation *invocation)
{
    const struct flag *lists[] = {invocation->action->flags, invocation->action->more_flags,
                                  invocation->group->view ? client_flags : NULL};
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct flag *flag = lists[i]; flag != NULL && flag->name != NULL; flag++) {
            INVARIANT(count < INVOCATION_FLAGS_MAX);
            invocation->flags[count++] = flag;
        }
    }
}

static bool give(struct invocation *invocation, const struct flag *flag, struct text value)
{
    bool is_file = strcmp(flag->name, "FILE") == 0;

    if (flag->kind < FLAG_WORDS && invocation_has(invocation, flag->name)) {
        return error_set(&invocation->error, "%s is given twice", flag->name);
    }
    if (!is_file && !text_is_utf8(value)) {
        return error_set(&invocation->error, "%s is not UTF-8", flag->name);
    }
    /* An unset shell variable must not turn a filter into "everything". */
    if (value.size == 0) {
        return error_set(&invocation->error, "%s is empty", flag->name);
    }
    *ARENA_PUSH(&invocation->arena, invocation->arguments) = (struct argument){flag, value};
    return true;
}

static bool read_positional(struct invocation *invocation, const char *word)
{
    for (const struct flag **flag = invocation->flags; *flag != NULL; flag++) {
        if (!is_flag((*flag)->name) && !invocation_has(invocation, (*flag)->name)) {
            return give(invocation, *flag, text_of(word));
        }
    }
    return error_set(&invocation->error, "\"%s\" is one argument too many", word);
}

/* Read --name, --name=value or --name value, and leave `*word` at the last word used. */
static bool read_flag(struct invocation *invocation, char ***word)
{
    struct text value = text_of(**word), name = text_split(&value, '=');
    const struct flag **flag = invocation->flags;

    while (*flag != NULL && !text_equal(name, text_of((*flag)->name))) {
        flag++;
    }
    if (*flag == NULL) {
        return error_set(&invocation->error, "there is no flag %.*s", TEXT_ARGS(name));
    }
    if ((*flag)->kind == FLAG_SWITCH) {
        return value.at ? error_set(&invocation->error, "%s takes no value", (*flag)->name)
                        : give(invocation, *flag, TEXT("true"));
    }
    if (value.at == NULL && ((*word)[1] == NULL || is_flag((*word)[1]))) {
        return error_set(&invocation->error, "%s needs a value", (*flag)->name);
    }
    return give(invocation, *flag, value.at ? value : text_of(*++*word));
}

static bool complete(struct invocation *invocation, const struct flag *flag)
{
    const char *fallback = flag->variable ? getenv(flag->variable) : NULL;

    if (invocation_has(invocation, flag->name)) {
        return true;
    }
    if (fallback != NULL && fallback[0] != '\0') {
        return give(invocation, flag, text_of(fallback));
    }
    return !flag->is_required || error_set(&invocation->error, "%s is required", flag->name);
}

static int read_words(struct invocation *invocation, char **word)
{
    bool flags_ended = false, sound = true;

    for (; sound && *word != NULL; word++) {
        if (flags_ended || !is_flag(*word)) {
            sound = read_positional(invocation, *word);
        } else if (strcmp(*word, "--") == 0) {
            flags_ended = true;
        } else if (is_help(*word)) {
            help_print_action(invocation);
            return EXIT_OK;
        } else {
            sound = read_flag(invocation, &word);
        }
    }
    for (const struct flag **flag = invocation->flags; sound && *flag != NULL; flag++) {
        sound = complete(invocation, *flag);
    }
    return sound ? EXIT_GO_ON : EXIT_USAGE;
}

/* Past any flags that every action takes, as in `lapse orders --url URL show A1`. */
static char **skip_common_flags(char **word)
{
    for (const struct flag *flag = client_flags; *word != NULL && flag->name != NULL;) {
        struct text value = text_of(*word);
        if (text_equal(text_split(&value, '='), text_of(flag->name))) {
            word += flag->kind != FLAG_SWITCH && value.at == NULL && word[1] != NULL ? 2 : 1;
            flag = client_flags;
        } else {
            flag++;
        }
    }
    return word;
}

int invocation_parse(struct invocation *invocation, char **argv)
{
    const struct action *action = invocation->group->actions;
    char **choice = skip_common_flags(argv);
    bool has_choice = action->name != NULL && *choice != NULL;

    if (has_choice && (is_help(*choice) || strcmp(*choice, "help") == 0)) {
        help_print_group(invocation->group);
        return EXIT_OK;
    }
    if (has_choice && !is_flag(*choice)) {
        while (action->name != NULL && strcmp(action->name, *choice) != 0) {
            action++;
        }
        if (action->name == NULL) {
            return FAIL(EXIT_USAGE, &invocation->error, "%s has no action \"%s\"",
                        invocation->group->name, *choice);
        }
        for (; choice > argv; choice--) {
            choice[0] = choice[-1];
        }
        argv++;
    }
    invocation->action = action;
    gather_flags(invocation);
    return read_words(invocation, argv);
}
