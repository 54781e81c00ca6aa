/*
 * A kernel module is not linked, so its debug sections are full of holes that relocations describe.
 * Filling them in gives .text the addresses from 0 on, and puts the other sections far above it.
 */
#pragma once

#include "symbols/elf_file.h"

/* Whether the relocations of this file's machine are understood. */
bool relocate_supports(const struct elf_file *file);

/* Takes the section's unpacked bytes, and gives them back relocated. Any thread may call it. */
GBytes *relocate_section(const struct elf_file *file, const struct section *section, GBytes *bytes);
