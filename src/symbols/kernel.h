/*
 * Names for the kernel and its modules. Each boot puts the same kernel at another address, so every
 * source is aligned to the recording by the reference symbol whose address perf noted.
 */
#pragma once

#include "symbols/state.h"

/* Gives the kernel the layout of a vmlinux; refuses one that cannot be aligned. */
MUST_CHECK bool kernel_lay_out(struct binary *binary, const struct elf_file *vmlinux);

/* Gives the kernel the code that `perf record --kcore` saved, if it did. */
void kernel_use_kcore(struct binary *binary);

/* Both set the binary's list, if a kallsyms is accepted. */
bool kernel_use_kallsyms(struct binary *binary);

/* `same_boot` says whether the module must be listed at its recorded address, or elsewhere. */
bool module_use_kallsyms(struct binary *binary, bool same_boot);

void boot_symbols_free(struct boot_symbols *boot);
