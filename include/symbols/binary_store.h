/*
 * Holds the binaries of any number of symbolizers, with the options by which their files are
 * sought and the limit on open files. Any thread may use it.
 */
#pragma once

#include "symbols/symbolizer.h"

enum binary_sharing {
	BINARIES_APART,

	/*
	 * The symbolizers are of one run, and one follows another. An object's files are then read
	 * once for all of them, and stay known after they are gone.
	 */
	BINARIES_SHARED,
};

/* Copies the options. `progress` is for downloads. Each symbolizer takes a reference. */
struct binary_store *binary_store_new(const struct symbol_options *options,
				      struct progress *progress, enum binary_sharing sharing);
struct binary_store *binary_store_ref(struct binary_store *store);
void binary_store_free(struct binary_store *store); /* drops a reference */
DEFINE_OWNED(binary_store);

/* Frees the shared binaries that no symbolizer has. */
void binary_store_drop_unused(struct binary_store *store);
