/* Folded stacks: a line `comm;root;...;leaf period` for each distinct stack of names. */
#pragma once

#include "export/formats.h"

export_fn folded_write;
