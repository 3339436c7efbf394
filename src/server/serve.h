/* Starting, running and stopping the server. */
#ifndef LAPSE_SERVER_SERVE_H
#define LAPSE_SERVER_SERVE_H

#include "base/exit_status.h"

int serve_main(int argc, char **argv);

#endif
