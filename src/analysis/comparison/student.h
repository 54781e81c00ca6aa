/* Student's t distribution, for whole degrees of freedom. */
#pragma once

/* The t that is exceeded in either direction with this chance, which must be above 1e-12. */
double student_critical_value(unsigned degrees, double chance);

/* The same for degrees that need not be whole, within a few percent. Fewer than 1 count as 1. */
double student_interpolated_value(double degrees, double chance);
