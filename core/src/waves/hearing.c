#include "waves/hearing.h"

#include <string.h>

#include "fwh/huge.h"
#include "kernels/series.h"
#include "kernels/wave_hearing.h"

/* A dipole's near field falls by a neper in the time that sound takes from the centre to the
 * sphere, and the others' fall faster. */
#define RINGING_NEPERS 8
#define PIECE_RINGING 2 /* times as long, since the pieces' seams must vanish */

/* The waves have been through the radiator's filter. This one only takes out the half rate, where a
 * delay has no meaning, and rings for PIECE_LEAD samples after a cut. */
#define CUT_OFF 0.485
#define CUT_OFF_WIDTH 0.006
enum { SMOOTH_LEAD = 32, PIECE_LEAD = 176, LONGEST = 1 << 22 };

/* Within its sphere a wave's error grows by this to the power of minus its degree. */
#define LEAST_DISTANCE 0.9

typedef struct {
    pool memory;
    const wave_sound *sound;
    int parts;
    int64_t length; /* of the transform; 0 for tones */
    int64_t chunks;
    double *lags;               /* [observers]: the delay that its phases count from, in samples */
    double nearest[MOST_PARTS]; /* the least distance from each centre */
    double *totals;             /* [observers][parts][chunks][2][LANES] */
    float **values;             /* [threads] */

    double *gain; /* [length / 2] */
    wave_receiver receive;
    void *context;
} hearing;

/* One part at a time, so that its spectra stay in the cache. */
typedef struct {
    const hearing *all;
    int64_t index, first_block;
    wave_bins bins;
    wave_spectrum *spectra; /* [the part's rows] */
    pool *memory;           /* [threads] */
    heard_chunk *chosen;    /* [chunks] */
} heard_part;

int64_t ringing_samples(const wave_plan *plan, const green_function *green, double step)
{
    double sphere = 0;
    for (int64_t p = 0; p < plan->parts; p++)
        sphere = fmax(sphere, plan->part[p].sphere);
    return (int64_t)fmin(RINGING_NEPERS * sphere / (green->medium.c0 * green->beta2 * step),
                         LONGEST);
}

static int64_t filter_lead(const wave_sound *sound)
{
    return sound->is_piece ? PIECE_LEAD : SMOOTH_LEAD;
}

static double part_weight(const wave_sound *sound, int64_t part)
{
    const int is_filled =
        plan_first_block(sound->plan, part) < sound->first_block + sound->blocks &&
        plan_first_block(sound->plan, part + 1) > sound->first_block;
    return !is_filled ? 0 : sound->weights ? sound->weights[sound->plan->part[part].zone] : 1;
}

/* Sets `own` to an observer's image in a part's axes. Returns the delay to it, in samples. */
static double find_path(const wave_sound *sound, const wave_part *part, int64_t observer,
                        int64_t image, double own[3], double *along)
{
    const green_function *green = sound->green;
    double offset[3];
    image_point(green->images.image + image, sound->xyz + 3 * observer, offset);
    subtract3(offset, part->centre, offset);
    to_part_axes(part, green, offset, own);
    *along = dot3(green->mach, offset);
    return (norm3(own) - *along) / (green->beta2 * green->medium.c0 * sound->step);
}

/* Each observer's is its earliest arrival. `spread` is the most by which another comes later. */
static sonopod_status find_lags(hearing *self, double *spread)
{
    const wave_sound *sound = self->sound;
    self->lags = NEW(&self->memory, sound->observers, double);
    TRY(pool_status(&self->memory));
    *spread = 0;
    for (int64_t p = 0; p < sound->plan->parts; p++)
        self->nearest[p] = INFINITY;
    for (int64_t o = 0; o < sound->observers; o++) {
        double least = INFINITY, most = 0, own[3], along = 0;
        for (int64_t i = 0; i < sound->plan->parts * sound->green->images.count; i++) {
            const wave_part *part = sound->plan->part + i % sound->plan->parts;
            const double delay = find_path(sound, part, o, i / sound->plan->parts, own, &along);
            least = fmin(least, delay), most = fmax(most, delay);
            double *nearest = self->nearest + i % sound->plan->parts;
            *nearest = fmin(*nearest, norm3(own));
            if (!(norm3(own) >= LEAST_DISTANCE * part->sphere))
                return FAIL(
                    SONOPOD_BAD_INPUT,
                    "an observer at (%g %g %g) is within the sphere about (%g %g %g), outside "
                    "which the model keeps the sound",
                    sound->xyz[3 * o], sound->xyz[3 * o + 1], sound->xyz[3 * o + 2],
                    part->centre[0], part->centre[1], part->centre[2]);
        }
        self->lags[o] = floor(least) - (double)filter_lead(sound);
        *spread = fmax(*spread, most - self->lags[o]);
        if (!(most < 1e12 && *spread < LONGEST))
            return FAIL(SONOPOD_BAD_INPUT,
                        "sound takes %.3g time steps to an observer, and %.3g to cross the body; "
                        "the limits are 1e12 and %d",
                        most, *spread, LONGEST);
    }
    return SONOPOD_OK;
}

/* Without its rows. */
static wave_spectrum place_wave(const wave_bins *bins, int harmonic, int degree)
{
    wave_spectrum wave = {0};
    while (wave.first < bins->chunks &&
           harmonic_row(bins, bins->chunk + wave.first, harmonic, degree) < 0)
        wave.first++;
    return wave;
}

static sonopod_status take_block(void *context, int64_t index, int thread)
{
    const heard_part *part = context;
    const hearing *self = part->all;
    const wave_sound *sound = self->sound;
    const wave_block block = plan_block(sound->plan, part->first_block + index);
    const float *values = self->values[thread];
    TRY(sound->fill(sound->context, part->first_block + index, thread, self->values[thread]));
    int harmonics[BLOCK_ROWS], degrees[BLOCK_ROWS];
    block_harmonics(sound->plan, block, harmonics, degrees);
    pool memory = {0};
    float *padded = NEW(&memory, self->length, float);
    fftwf_complex *spectrum = NEW(&memory, self->chunks * LANES + 1, fftwf_complex);
    fftwf_plan forward = self->length ? fft_plan(FFT_REAL_TO_COMPLEX, self->length) : NULL;
    memory.failed |= self->length && !forward;
    for (int64_t i = 0; !memory.failed && i < block.rows; i++, values += sound->count) {
        if (is_silent(values, sound->count))
            continue;
        if (forward)
            fftwf_execute_dft_r2c(
                forward, memcpy(padded, values, (size_t)sound->count * sizeof(float)), spectrum);
        else
            amplitudes_as_spectrum(values, sound->count, (float *)spectrum);
        wave_spectrum *wave = part->spectra + harmonics[i];
        *wave = place_wave(&part->bins, harmonics[i], degrees[i]);
        bin_row *rows = NEW(part->memory + thread, self->chunks - wave->first, bin_row);
        memory.failed = !rows;
        if (rows)
            split_spectrum((float *)(spectrum + wave->first * LANES), self->chunks - wave->first,
                           rows);
        wave->rows = rows;
    }
    const sonopod_status status = pool_status(&memory);
    pool_free(&memory);
    return status;
}

static sonopod_status choose_in_chunk(void *context, int64_t c, int thread)
{
    const heard_part *part = context;
    const wave_chunk *chunk = part->bins.chunk + c;
    heard_chunk *chosen = part->chosen + c;
    chosen->steps = NEW(part->memory + thread, chunk->degree + 2, hankel_step);
    chosen->waves =
        NEW(part->memory + thread, harmonics_below(chunk->degree + 1, chunk->order), heard_wave);
    TRY(pool_status(part->memory + thread));
    choose_waves(&part->bins, part->spectra, c,
                 (float)(part->bins.part->sphere / part->all->nearest[part->index]), chosen);
    return SONOPOD_OK;
}

static double *totals_of(const hearing *self, int64_t observer)
{
    return self->totals + observer * self->parts * self->chunks * 2 * LANES;
}

/* The field points, which are the observers' images, from `first` on and before `end`. */
static void hear_points(const heard_part *part, int64_t first, int64_t end, float *table)
{
    const hearing *self = part->all;
    const wave_sound *sound = self->sound;
    const wave_part *from = part->bins.part;
    const image_set images = sound->green->images;
    const double weight = part_weight(sound, part->index),
                 per_flux = 1 / (4 * M_PI * flux_scale(sound->green, sound->step));
    wave_points points = {0};
    wave_listeners listeners = {(int)min64(HEARD, end - first), table, .signals = self->parts};
    for (int i = 0; i < listeners.count; i++) {
        const int64_t o = (first + i) / images.count, image = (first + i) % images.count;
        double own[3], along = 0;
        listeners.delay[i] = find_path(sound, from, o, image, own, &along) - self->lags[o];
        set_wave_point(&points, i, own);
        const double over = 1 / points.radius[i];
        listeners.factor[i] = weight * images.image[image].factor * over;
        listeners.nearness[i] = (float)(from->sphere * over);
        listeners.flux_far[i] = (float)(per_flux * (1 - along * over));
        listeners.flux_near[i] = (float)(-per_flux * along * over * over);
        listeners.totals[i] = totals_of(self, o);
    }
    tabulate_harmonics(from, &points, 0, table);
    hear_waves(&part->bins, part->chosen, &listeners);
}

static int64_t group_count(const wave_sound *sound)
{
    return (sound->observers - 1) / HEARD + 1;
}

static sonopod_status hear_group(void *context, int64_t group, int thread)
{
    (void)thread;
    const heard_part *part = context;
    const wave_sound *sound = part->all->sound;
    const int64_t images = sound->green->images.count,
                  end = min64((group + 1) * HEARD, sound->observers) * images;
    pool memory = {0};
    float *table = NEW(&memory, part_rows(part->bins.part) * HEARD, float);
    TRY(pool_status(&memory));
    for (int64_t first = group * HEARD * images; first < end; first += HEARD)
        hear_points(part, first, end, table);
    pool_free(&memory);
    return SONOPOD_OK;
}

static sonopod_status hear_part(pool *memory, heard_part *part)
{
    const hearing *self = part->all;
    const wave_sound *sound = self->sound;
    const int64_t end =
        min64(plan_first_block(sound->plan, part->index + 1), sound->first_block + sound->blocks);
    part->first_block = max64(plan_first_block(sound->plan, part->index), sound->first_block);
    part->spectra = NEW(memory, part_rows(part->bins.part), wave_spectrum);
    part->memory = NEW(memory, thread_count(), pool);
    part->chosen = NEW(memory, self->chunks, heard_chunk);
    TRY(pool_status(memory));
    TRY(parallel_for(end - part->first_block, take_block, part));
    TRY(parallel_for(self->chunks, choose_in_chunk, part));
    return parallel_for(group_count(sound), hear_group, part);
}

/* Fills the totals of at least `count` bins. */
static sonopod_status hear_parts(hearing *self, int64_t count, double first_bin, double bin_step)
{
    const wave_sound *sound = self->sound;
    self->chunks = (count - 1) / LANES + 1;
    const int64_t size = sound->observers * self->parts * self->chunks * 2 * LANES;
    self->totals = huge_alloc(&self->memory, size, sizeof(double));
    self->values = NEW(&self->memory, thread_count(), float *);
    for (int t = 0; self->values && t < thread_count(); t++)
        self->values[t] = NEW(&self->memory, BLOCK_ROWS * sound->count, float);
    TRY(pool_status(&self->memory));
    touch_pages(self->totals, size);
    sonopod_status status = SONOPOD_OK;
    for (int64_t p = 0; !status && p < sound->plan->parts; p++) {
        if (part_weight(sound, p) == 0)
            continue;
        pool memory = {0};
        heard_part part = {self, p,
                           .bins = wave_bins_create(&memory, sound->plan, p, sound->green,
                                                    sound->step, count, first_bin, bin_step)};
        status = hear_part(&memory, &part);
        for (int t = 0; part.memory && t < thread_count(); t++)
            pool_free(part.memory + t);
        pool_free(&memory);
    }
    return status;
}

static sonopod_status deliver(void *context, int64_t group, int thread)
{
    (void)thread;
    const hearing *self = context;
    const int64_t bins = self->length / 2, end = min64((group + 1) * HEARD, self->sound->observers);
    pool memory = {0};
    fftw_complex *spectrum = NEW(&memory, bins + 1, fftw_complex);
    double *signal = NEW(&memory, self->length, double);
    fftw_plan backward = fft_plan_double(FFT_COMPLEX_TO_REAL, self->length);
    memory.failed |= !backward;
    const sonopod_status status = pool_status(&memory);
    for (int64_t s = group * HEARD * self->parts; !status && s < end * self->parts; s++) {
        const int64_t observer = s / self->parts;
        add_summed_bins(self->totals + s * self->length, bins,
                        memset(spectrum, 0, (size_t)(bins + 1) * sizeof *spectrum));
        for (int64_t b = 0; b < bins; b++)
            spectrum[b] *= self->gain[b];
        fftw_execute_dft_c2r(backward, spectrum, signal);
        self->receive(self->context, observer, (int)(s % self->parts),
                      (int64_t)self->lags[observer], self->length, signal);
    }
    pool_free(&memory);
    return status;
}

static sonopod_status hear_samples(hearing *self)
{
    const wave_sound *sound = self->sound;
    double spread = 0;
    TRY(find_lags(self, &spread));
    const int64_t least =
        sound->count + (int64_t)spread +
        max64(filter_lead(sound), (sound->is_piece ? PIECE_RINGING : 1) *
                                      ringing_samples(sound->plan, sound->green, sound->step));
    self->length = 2 * LANES * fft_fast_length(least / (2LL * LANES) + 1);
    const double bin_step = 1 / (double)self->length;
    self->gain = NEW(&self->memory, self->length / 2, double);
    TRY(hear_parts(self, self->length / 2, 0, bin_step));
    for (int64_t b = 0; b < self->length / 2; b++)
        self->gain[b] = erfc(((double)b * bin_step - CUT_OFF) / CUT_OFF_WIDTH) / 2 * bin_step;
    return parallel_for(group_count(sound), deliver, self);
}

sonopod_status radiate_waves(const wave_sound *sound, int parts, wave_receiver receive,
                             void *context)
{
    hearing self = {.sound = sound, .parts = parts, .receive = receive, .context = context};
    const sonopod_status status = hear_samples(&self);
    pool_free(&self.memory);
    return status;
}

sonopod_status add_wave_tones(const wave_sound *sound, double first_bin, double bin_step,
                              double *spectrum)
{
    hearing self = {.sound = sound, .parts = 1};
    sonopod_status status = find_lags(&self, &(double){0});
    if (!status)
        status = hear_parts(&self, sound->count, first_bin, bin_step);
    for (int64_t o = 0; !status && o < sound->observers; o++)
        add_summed_bins(totals_of(&self, o), sound->count, spectrum + 2 * o * sound->count);
    pool_free(&self.memory);
    return status;
}
