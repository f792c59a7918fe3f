#pragma once

/* Kaiser's window at x, which runs from -1 to 1; 1 in the middle and 0 outside. */
double kaiser(double beta, double x);

/* sin(x) / x */
double sinc(double x);

/* The same in place, for many x. */
void sinc_all(double *x, int count);
