/* Keeping text as text on its way through a spreadsheet, which runs =A1 as a formula and turns
 * 00123 into 123. The first is written '=A1 and the second ="00123". cell_unescape() of
 * cell_escape() gives back exactly the original text. */
#ifndef LAPSE_CLI_CLIENT_CELL_H
#define LAPSE_CLI_CLIENT_CELL_H

#include "base/arena.h"

struct text cell_escape(struct text text, struct arena *arena);

/* Also drops what cell_escape() would have protected, had it been part of the text: the blanks
 * around a cell, a database's NULL, and the apostrophe of '0042. Prose, such as '90s tee, keeps its
 * apostrophe. */
struct text cell_unescape(struct text cell, bool is_prose, struct arena *arena);

#endif
