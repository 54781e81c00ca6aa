/* The sections that follow the records: what a selection takes out, and the embedded symbols. */
#pragma once

#include "export/extract/scope.h"
#include "export/formats.h"
#include "format/writer.h"

/* Call it after the records, which decide what the features may mention. */
void features_write(const struct export_request *request, struct extract_scope *scope,
		    struct writer *writer);
