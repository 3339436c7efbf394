/* The parts that a build can leave out. CMake defines each LAPSE_WITH_* as 1 or 0. */
#ifndef LAPSE_BASE_PARTS_H
#define LAPSE_BASE_PARTS_H

#include <stddef.h>

/* `address` if the part was built; if not, NULL, and nothing for the linker to look for. */
#define IF_BUILT(with, address)  IF_BUILT_(with, address)
#define IF_BUILT_(with, address) IF_BUILT_##with(address)
#define IF_BUILT_1(address)      (address)
#define IF_BUILT_0(address)      NULL

/* Takes the part's name. */
#define PART_LEFT_OUT "was left out of this build: build lapse with -DLAPSE_WITH_%s=ON"

#endif
