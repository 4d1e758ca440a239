/* The on-disk cache of program binaries and of verdicts on drivers, which differ in their
 * files' endings. Every fault in it counts as a miss. */
#ifndef BCL_CACHE_H
#define BCL_CACHE_H

#include "text.h"

bool bcl_cache_load(const bcl_text* key, const char* ending, bcl_text* binary);
/* False if there is nowhere to store, so that the caller need not ask the driver for a binary. */
bool bcl_cache_is_writable(void);
void bcl_cache_store(const bcl_text* key, const char* ending, const void* binary, size_t bytes);

#endif
