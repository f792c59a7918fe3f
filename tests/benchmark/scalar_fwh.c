/* The baseline: Farassat 1A for a fixed surface as one would first write it, in double precision
 * with central differences and linear interpolation. Prints ns per face, observer and sample. */
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { FACES = 500, SAMPLES = 1000, OBSERVERS = 16, DELAYS = 1000 };

static double terms[SAMPLES][FACES][4], centres[FACES][3], pressure[OBSERVERS][SAMPLES + DELAYS];

static void add_face(int sample, int face, const double observer[3], double *signal)
{
    const double c0 = 343, step = 4e-5, *now = terms[sample][face];
    const double *before = terms[sample - 1][face], *after = terms[sample + 1][face];
    double d[3], far = after[0] - before[0], near = 0;
    for (int k = 0; k < 3; k++)
        d[k] = observer[k] - centres[face][k];
    const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    for (int k = 0; k < 3; k++) {
        far += (after[1 + k] - before[1 + k]) * d[k] / r;
        near += now[1 + k] * d[k] / r;
    }
    const double value = (far / (2 * step * c0) + near / r) / (4 * M_PI * r);
    const double arrival = sample + r / (c0 * step), late = arrival - floor(arrival);
    signal[(int)arrival] += (1 - late) * value;
    signal[(int)arrival + 1] += late * value;
}

int main(void)
{
    for (int face = 0; face < FACES; face++) {
        for (int k = 0; k < 3; k++)
            centres[face][k] = 0.2 * sin(face * (k + 1.3));
        for (int i = 0; i < 4 * SAMPLES; i++)
            terms[i / 4][face][i % 4] = sin(0.1 * i + face);
    }
    double observers[OBSERVERS][3];
    for (int o = 0; o < OBSERVERS; o++)
        observers[o][0] = 5 * cos(o), observers[o][1] = 5 * sin(o), observers[o][2] = 1;
    const clock_t start = clock();
    for (int sample = 1; sample < SAMPLES - 1; sample++)
        for (int o = 0; o < OBSERVERS; o++)
            for (int face = 0; face < FACES; face++)
                add_face(sample, face, observers[o], pressure[o]);
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    printf("%g\n", 1e9 * seconds / (FACES * OBSERVERS * (SAMPLES - 2)));
    return !isfinite(pressure[0][SAMPLES]);
}
