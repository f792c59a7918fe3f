/* Records a 500 Hz monopole of 1 Pa at 1 m as a solver would, then listens to the model at 10 m. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <sonopod.h>

static void check(sonopod_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", sonopod_error());
        exit(1);
    }
}

int main(void)
{
    const sonopod_medium air = {.c0 = 343, .rho0 = 1.2, .p0 = 101325};
    const double omega = 2 * M_PI * 500, k = omega / air.c0;
    sonopod_settings settings = sonopod_default_settings();
    settings.step = 1e-4;
    sonopod_shape *sphere = NULL;
    sonopod_recorder *recorder = NULL;
    check(sonopod_shape_sphere((double[3]){0}, 0.2, 0.02, &sphere));
    const sonopod_surface *surface = sonopod_shape_surface(sphere);
    check(sonopod_recorder_create("monopole-model", surface, &air, &settings, NULL, &recorder));

    double *p = calloc(4 * surface->faces, sizeof *p), *U = p + surface->faces;
    for (int n = 0; p && n < 1000; n++) {
        for (int64_t i = 0; i < surface->faces; i++) {
            const double *y = surface->centres + 3 * i, r = hypot(hypot(y[0], y[1]), y[2]);
            const double phase = omega * n * settings.step - k * r;
            p[i] = air.p0 + cos(phase) / r;
            for (int j = 0; j < 3; j++)
                U[3 * i + j] =
                    (cos(phase) + sin(phase) / (k * r)) * y[j] / (air.rho0 * air.c0 * r * r);
        }
        check(sonopod_recorder_push(recorder, n * settings.step, p, NULL, U));
    }
    check(sonopod_recorder_save(recorder, NULL));

    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    sonopod_sound *sound = NULL;
    sonopod_observer microphone = {"mic", .xyz = {10, 0, 0}};
    check(sonopod_model_open("monopole-model", &model));
    check(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    check(sonopod_fwh(source, &(sonopod_observers){1, &microphone}, NULL, &sound));
    check(sonopod_sound_write(sound, NULL, "sound"));

    sonopod_sound_destroy(sound);
    sonopod_source_close(source);
    sonopod_model_close(model);
    sonopod_recorder_destroy(recorder);
    sonopod_shape_destroy(sphere);
    free(p);
}
