/* Runtimes write their maps to fixed names. Node crashes where it cannot, and a JVM complains. */
#pragma once

#define MAP_FOLDER "/tmp"
#define MAP_NAME "perf-%d.map"

/*
 * Uses up PIDs until the next ones have no map that is another user's or no plain file. Returns
 * NULL, or the path that is still in the way. The caller frees it.
 */
char *map_folder_find_free_names(void);
