/* The parts of objects' names that the build-ID table is matched by too. */
#pragma once

#include "model/object.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"

const char *base_name(const char *path);

/* "[snd_hda]" for ".../snd-hda.ko.xz". The caller frees it. */
char *module_name(const char *path);
