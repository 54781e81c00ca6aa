#include "symbols/kernel/kernel.h"

#include "symbols/elf/elf_symbols.h"
#include "symbols/kernel/boot.h"
#include "symbols/search/candidate.h"

bool kernel_lay_out(struct binary *binary, const struct elf_file *vmlinux)
{
	const struct object *kernel = binary->object;
	const char *reference = boot_reference_symbol(kernel);
	const struct elf_section *text = elf_file_section(vmlinux, ".text");
	uint64_t linked, shift = 0;

	if (reference && !elf_symbols_value_of(vmlinux, reference, &linked))
		return candidate_refuse(
			binary, vmlinux,
			"it lacks the symbol that tells where the kernel was loaded");
	if (reference)
		shift = kernel->pgoff - linked;
	else if (binary_recording(binary)->simpleperf && kernel->start && text)
		shift = kernel->start - text->header.sh_addr;
	else if (!binary->store->options.vmlinux)
		return candidate_refuse(binary, vmlinux,
					"the recording does not tell where the kernel was loaded");
	else
		log_note(binary, "the recording does not tell where the kernel was loaded; "
				 "these names are right only if it ran without KASLR");
	layout_add_kernel(binary->layout, vmlinux, shift);
	return true;
}

bool kernel_use_kallsyms(struct binary *binary)
{
	const struct boot_symbols *boot = boot_symbols_of(binary);

	if (boot)
		binary->listed = (struct name_list){ boot->kallsyms->symbols, -boot->shift };
	return boot;
}
