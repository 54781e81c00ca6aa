#include "analysis/comparison/student.h"

#include <math.h>

enum {
	BISECTIONS = 52
};

/* The chance of |t| <= sqrt(degrees) * tan(angle), which is a finite series in the cosine. */
static double chance_within(unsigned degrees, double angle)
{
	double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;

	for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical_value(unsigned degrees, double chance)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(1 - chance_within(degrees, middle) > chance ? &low : &high) = middle;
	}
	return sqrt(degrees) * tan(high);
}

/* The value's logarithm is nearly linear in the inverse of the degrees. */
double student_interpolated_value(double degrees, double chance)
{
	double whole = floor(fmax(degrees, 1));
	double part = (whole + 1) * (1 - whole / fmax(degrees, 1));

	return pow(student_critical_value((unsigned)whole, chance), 1 - part) *
	       pow(student_critical_value((unsigned)whole + 1, chance), part);
}
