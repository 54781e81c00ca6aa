/* The `objects` command: each object's share, the files tried for it, and why names are missing. */
#pragma once

#include "analysis/view.h"
#include "base/output.h"
#include "export/style.h"

/* STYLE_TEXT or STYLE_JSON. */
void objects_write(struct view *view, enum output_style style, struct output *output);
