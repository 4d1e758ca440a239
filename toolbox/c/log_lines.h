#ifndef BCL_LOG_LINES_H
#define BCL_LOG_LINES_H

#include "text.h"

/* Appends a compiler's log to `out`. NVIDIA's ignores #line marks and counts the lines of the
 * joined source, as "<kernel>:LINE"; such places get their own file and line back. */
void bcl_restore_lines(const char* log, const char* joined, bcl_text* out);

#endif
