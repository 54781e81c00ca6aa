/* Sorts distinct paths from their outermost function on. */
#pragma once

#include "profile/sequences.h"

struct sorted_path {
	const struct sequence *path;
	uint32_t id;
	uint32_t shared; /* how many outer functions the path before it has too */
};

/*
 * Paths that begin alike follow each other, and a path comes before those that continue it. Some
 * are left unsorted if it is cancelled. The caller frees the array.
 */
struct sorted_path *paths_sort(const struct sequences *paths, unsigned jobs);
