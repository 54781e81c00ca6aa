/*
 * A helper process that has JVMs write their maps again and again. Whatever happens to us, it
 * finishes an attach that it has begun, and removes the files.
 */
#pragma once

#include <sys/types.h>

enum jvm_news {
	JVM_NEW_NAMES = 1 << 0,
	JVM_LACKS_FRAME_POINTERS = 1 << 1,
	JVM_REQUEST_DONE = 1 << 2,
};

struct jvm_maps *jvm_maps_new(void);

/* Removes the maps. */
void jvm_maps_free(struct jvm_maps *maps);

void jvm_maps_add(struct jvm_maps *maps, pid_t pid);

/* These return the enum jvm_news since the last call. The second has all maps written first. */
unsigned jvm_maps_poll(struct jvm_maps *maps);
unsigned jvm_maps_update(struct jvm_maps *maps);
