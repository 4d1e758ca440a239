/* Everything that depends on the operating system. */
#ifndef BCL_SYSTEM_H
#define BCL_SYSTEM_H

#include "text.h"

/* Appends the user's cache folder; false if there is none. */
bool bcl_user_cache_folder(bcl_text* path);

/* Makes the folder and its parents; true if it can then be written to. */
bool bcl_make_folder(const char* path);

/* Readers see the old file or the new one, never a part. */
bool bcl_replace_file(const char* path, const bcl_text* content);

/* Works round what would keep a driver from starting. */
void bcl_prepare_drivers(void);

/* Khronos' loader cuts OCL_ICD_FILENAMES at its first colon, which would hide drivers from child
   processes. The first call gives a copy, or NULL; the second puts it back and frees it. */
char* bcl_save_driver_list(void);
void bcl_restore_driver_list(char* saved);

/* Drivers start up inside the first device query, and some crash if two threads race there. */
void bcl_lock_discovery(void);
void bcl_unlock_discovery(void);

#endif
