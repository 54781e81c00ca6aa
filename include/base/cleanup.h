/*
 * Scope cleanup for struct tags, which g_autoptr cannot name:
 *
 *	DEFINE_OWNED(view);                    beside the declaration of view_free
 *	OWNED(view) *view = view_new(...);     freed at the end of the scope; see g_steal_pointer
 *	SCOPED(index) seen = { 0 };            an embedded struct, ended by index_fini
 */
#pragma once

#define DEFINE_OWNED(tag) \
	__attribute__((unused)) static inline void tag##_cleanup(struct tag **owned) \
	{ \
		if (*owned) \
			tag##_free(*owned); \
	} \
	struct tag

#define OWNED(tag) __attribute__((cleanup(tag##_cleanup), unused)) struct tag
#define SCOPED(tag) __attribute__((cleanup(tag##_fini))) struct tag
