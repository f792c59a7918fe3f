/* Usage: interface DATA MODEL OBSERVERS. Records DATA through the public interface, listens to the
 * model, and prints the CPU seconds of both. DATA holds doubles: faces, samples, step, c0, rho0,
 * p0, the centres and areas, then all of p, rho and U. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include <sonopod.h>

static void check(sonopod_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", sonopod_error());
        exit(1);
    }
}

static double *load(const char *path)
{
    struct stat found;
    FILE *file = fopen(path, "rb");
    double *data = file && !fstat(fileno(file), &found) ? malloc((size_t)found.st_size) : NULL;
    if (!data || fread(data, (size_t)found.st_size, 1, file) != 1) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return data;
}

static void record(const double *data, const char *folder)
{
    const int64_t faces = (int64_t)data[0], samples = (int64_t)data[1];
    const double *p = data + 6 + 6 * faces, *rho = p + faces * samples, *U = rho + faces * samples;
    int32_t *zone = calloc((size_t)faces, sizeof *zone);
    const sonopod_surface surface = {faces, data + 6,   data + 6 + 3 * faces,
                                     zone,  .zones = 1, .zone_names = (const char *[]){"all"}};
    const sonopod_medium air = {.c0 = data[3], .rho0 = data[4], .p0 = data[5]};
    sonopod_settings settings = sonopod_default_settings();
    settings.step = data[2];
    sonopod_recorder *recorder = NULL;
    check(sonopod_recorder_create(folder, &surface, &air, &settings, NULL, &recorder));
    for (int64_t n = 0; n < samples; n++)
        check(sonopod_recorder_push(recorder, (double)n * settings.step, p + n * faces,
                                    rho + n * faces, U + 3 * n * faces));
    check(sonopod_recorder_save(recorder, NULL));
    sonopod_recorder_destroy(recorder);
    free(zone);
}

static void listen_to(const char *folder, const char *observer_file)
{
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    sonopod_sound *sound = NULL;
    sonopod_observers observers = {0};
    check(sonopod_observers_read(&observers, observer_file));
    check(sonopod_model_open(folder, &model));
    check(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    check(sonopod_fwh(source, &observers, NULL, &sound));
    sonopod_sound_destroy(sound);
    sonopod_observers_free(&observers);
    sonopod_source_close(source);
    sonopod_model_close(model);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    double *data = load(argv[1]);
    const clock_t start = clock();
    record(data, argv[2]);
    const clock_t middle = clock();
    listen_to(argv[2], argv[3]);
    printf("%g %g\n", (double)(middle - start) / CLOCKS_PER_SEC,
           (double)(clock() - middle) / CLOCKS_PER_SEC);
    free(data);
}
