/* Files and locks, which depend on the operating system. */
#ifndef BCL_SYSTEM_H
#define BCL_SYSTEM_H

#include "text.h"

bool bcl_is_absolute(const char* path);
/* Where the path's folder ends; NULL if it names none. */
const char* bcl_last_separator(const char* path);

/* Appends the user's cache folder; false if there is none. */
bool bcl_user_cache_folder(bcl_text* path);

/* Makes the folder and its parents; true if it can then be written to. */
bool bcl_make_folder(const char* path);

/* Readers see the old file or the new one, never a part. */
bool bcl_replace_file(const char* path, const bcl_text* content);

/* Drivers start up inside the first device query, and some crash if two threads race there. */
void bcl_lock_discovery(void);
void bcl_unlock_discovery(void);

#endif
