/* Joins sources and the files that they include into one text, with #line marks.
 * The cache key then covers included text, as do the keys of drivers' own caches. */
#ifndef BCL_SOURCES_H
#define BCL_SOURCES_H

#include "beamcl/bcl.h"
#include "text.h"

/* `complete` is false if an #include was left to the compiler. */
bcl_status bcl_join_sources(const bcl_source* sources, size_t count, const char* options,
                            bcl_text* joined, bool* complete);

#endif
