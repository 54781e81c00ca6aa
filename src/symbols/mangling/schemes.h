/*
 * The ways in which compilers and runtimes encode a function's name. Each of these returns the name
 * as its language spells it, for the caller to free, or NULL if the symbol is not of its kind.
 * `full` asks for the parameters too.
 */
#pragma once

#include <stdbool.h>

/*
 * Demanglers take stack in proportion to a name, and back references let a short name stand for
 * gigabytes of text. Names beyond either limit stay mangled.
 */
enum {
	MAX_MANGLED_LENGTH = 8 * 1024,
	MAX_DEMANGLED_LENGTH = 256 * 1024,
};

char *demangle_rust(const char *mangled, bool full);
char *demangle_cxx(const char *mangled, bool full);
char *demangle_d(const char *mangled, bool full);
char *demangle_ocaml(const char *mangled, bool full);
char *demangle_jvm_signature(const char *mangled, bool full);
char *demangle_java_declaration(const char *mangled, bool full);
