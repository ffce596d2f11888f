#include "cli/commands.h"
#include "cli/merge_command.h"

#include <stddef.h>

int cli_merge(int argc, char **argv)
{
    return merge_command(argc, argv, NULL);
}
