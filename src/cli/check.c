/* lapse check */
#include "cli/commands.h"
#include "server/config.h"

int check_main(int argc, char **argv)
{
    struct config config;
    int status = config_load_for_command(
        &config, argc, argv,
        "Usage: lapse check [FLAGS]\n\n"
        "Check the flags, the variables, the file and every key that `lapse serve` would read,\n"
        "without opening the store or reaching any other server.\n");

    if (status == EXIT_GO_ON) {
        printf("The configuration is sound.\n  namespaces     %zu\n  API keys       %zu\n  "
               "subscriptions  %zu\n  providers      %zu\n",
               config.spaces.count, config.keys.count, config.deliveries.count,
               config.providers.count);
        status = EXIT_OK;
    }
    config_free(&config);
    return status;
}
