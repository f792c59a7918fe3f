#include "testing.h"

#include "sonopod/acoustics.h"

/* IEC 61672-1, table 3, from 10 Hz to 20 kHz. */
static void a_weighting_matches_the_table(void **state)
{
    (void)state;
    static const double table[] = {-70.4, -63.4, -56.7, -50.5, -44.7, -39.4, -34.6, -30.2, -26.2,
                                   -22.5, -19.1, -16.1, -13.4, -10.9, -8.6,  -6.6,  -4.8,  -3.2,
                                   -1.9,  -0.8,  0,     0.6,   1.0,   1.2,   1.3,   1.2,   1.0,
                                   0.5,   -0.1,  -1.1,  -2.5,  -4.3,  -6.6,  -9.3};
    for (int i = 0; i < (int)(sizeof table / sizeof *table); i++)
        assert_near(sonopod_a_weighting(pow(10, 1 + i / 10.0)), table[i], 0.051);
}

/* ISO 9613-2, table 2, which is drawn from ISO 9613-1: dB/km in the octaves from 63 Hz to 8 kHz. */
static void absorption_matches_the_table(void **state)
{
    (void)state;
    static const struct {
        double celsius, humidity, loss[8];
    } table[] = {{10, 70, {0.1, 0.4, 1.0, 1.9, 3.7, 9.7, 32.8, 117}},
                 {20, 70, {0.1, 0.3, 1.1, 2.8, 5.0, 9.0, 22.9, 76.6}},
                 {30, 70, {0.1, 0.3, 1.0, 3.1, 7.4, 12.7, 23.1, 59.3}},
                 {15, 20, {0.3, 0.6, 1.2, 2.7, 8.2, 28.2, 88.8, 202}},
                 {15, 50, {0.1, 0.5, 1.2, 2.2, 4.2, 10.8, 36.2, 129}}};
    for (size_t row = 0; row < sizeof table / sizeof *table; row++)
        for (int i = 0; i < 8; i++)
            assert_near(1000 * sonopod_absorption(pow(10, 1.8 + 0.3 * i),
                                                  273.15 + table[row].celsius, table[row].humidity,
                                                  101325),
                        table[row].loss[i], table[row].loss[i] > 100 ? 0.51 : 0.051);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_weighting_matches_the_table),
                                       cmocka_unit_test(absorption_matches_the_table)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
