/* The parts of an event whose fields depend on its attr. */
#pragma once

#include "format/quipper/transfer.h"

void transfer_sample(struct transfer *transfer, const struct attr *attr, Quipper__Sample *message,
		     struct sample *sample);
void transfer_trailer(struct transfer *transfer, const struct attr *attr,
		      Quipper__SampleInfo *message, struct origin *origin);
