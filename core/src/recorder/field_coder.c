#include "recorder/field_coder.h"

#include <cblas.h>
#include <math.h>

#include "control/budget.h"
#include "kernels/series.h"

/* Left for what the windows' sums do not see: other estimates of a derivative. */
#define MARGIN 0.95

typedef struct {
    const frame *target;
    float constant[MAX_WINDOW];
    double *power; /* [tiles][2][bins] */
} powering;

static sonopod_status add_tile_power(void *context, int64_t tile, int thread)
{
    (void)thread;
    const powering *job = context;
    const frame *target = job->target;
    add_bin_power(frame_tile(target, tile), target->owner->bases[tile].size, target->bins,
                  job->constant, job->power + 2 * tile * target->bins);
    return SONOPOD_OK;
}

/* In radians per sample. */
static double frequency(int bin, int bins)
{
    return M_PI * (bin + 0.5) / bins;
}

/* energy[2]: of the field and of its derivative, below fmax. The windows' own means fit better than
 * the record's, so these sum to less than the record's energy, and the promise holds for any part.
 */
static sonopod_status find_energy(frame *target, double energy[2], double *above)
{
    const stream *owner = target->owner;
    const int bins = target->bins;
    double power[2 * MAX_WINDOW] = {0};
    powering job = {target, .power = NEW(&target->memory, 2 * owner->share.count * bins, double)};
    TRY(team_agree(owner->ranks, job.power ? constant_bins(&target->span, job.constant)
                                           : pool_status(&target->memory)));
    cblas_sscal(bins, 1 / cblas_snrm2(bins, job.constant, 1), job.constant, 1);
    TRY(parallel_for(owner->share.count, add_tile_power, &job));
    for (int64_t t = 0; t < owner->share.count; t++)
        cblas_daxpy(2 * bins, 1, job.power + 2 * t * bins, 1, power, 1);
    team_sum(owner->ranks, power, 2LL * bins);
    for (int b = 0; b < bins; b++) {
        /* The first window starts from zero: there, taking the mean out would make a jump. */
        const double omega = frequency(b, bins), smooth = fmin(power[b], power[bins + b]);
        if (omega <= 2 * M_PI * owner->shape->fmax * owner->shape->step) {
            energy[0] += power[b];
            energy[1] += omega * omega * (target->span.first == 0 ? power[bins + b] : smooth);
        } else {
            *above += smooth;
        }
    }
    return SONOPOD_OK;
}

double predict_density(frame *density, const frame *pressure)
{
    const int count = (int)density->owner->rows[density->owner->share.count];
    double sums[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        const float *p = pressure->coefficients + i * density->bins;
        sums[0] += cblas_dsdot(density->bins, p, 1, density->coefficients + i * density->bins, 1);
        sums[1] += cblas_dsdot(density->bins, p, 1, p, 1);
    }
    team_sum(density->owner->ranks, sums, 2);
    const float share =
        sums[1] > 0 && fabs(sums[0] / sums[1]) < 1e30 ? (float)(sums[0] / sums[1]) : 0;
    for (int64_t i = 0; i < count; i++)
        cblas_saxpy(density->bins, -share, pressure->coefficients + i * density->bins, 1,
                    density->coefficients + i * density->bins, 1);
    return share;
}

static sonopod_status decode_in_place(void *context, int64_t tile, int thread)
{
    const frame *target = context;
    frame_decoded(target, tile, 0, (column_choice){target->bins}, frame_tile(target, tile), thread);
    return SONOPOD_OK;
}

sonopod_status decode_pressure(frame *pressure)
{
    return parallel_for(pressure->owner->share.count, decode_in_place, pressure);
}

/* Leaves the squared errors of the field and its derivative in error[2]. */
static sonopod_status choose_steps(frame *target, const double energy[2], field_tuning *tuning,
                                   double error[2])
{
    const int field = target->owner->id, bins = target->bins,
              measures = field == SONOPOD_RHO ? 1 : 2;
    const double whole = pow(MARGIN * target->owner->shape->field_tolerance, 2),
                 restored = whole * stream_restored_share(target->owner);
    const double allowed[2] = {fmax((whole - restored) * energy[0], 1e-150),
                               fmax((whole - restored) * energy[1], 1e-150)};
    double shape[MAX_WINDOW], cost[2][MAX_WINDOW];
    budget plan = {.bands = 1,
                   .edges = {0, bins},
                   .shape = shape,
                   .cost = {cost[0], measures == 2 ? cost[1] : NULL},
                   .gain = &tuning->gain[field]};
    const double share = measures == 2 ? 1 / (1 + exp(-tuning->tilt[field])) : 0;
    for (int b = 0; b < bins; b++) {
        cost[0][b] = 1 / allowed[0];
        cost[1][b] = pow(frequency(b, bins), 2) / allowed[1];
        shape[b] = 1 / sqrt(bins * ((1 - share) * cost[0][b] + share * cost[1][b]));
        target->owner->allowance.power[b] =
            1 / (bins * fmax(cost[0][b], measures == 2 ? cost[1][b] : 0));
    }
    target->owner->allowance.bins = bins;
    TRY(spend_budget(target, &plan));
    for (int b = 0; b < bins; b++) {
        error[0] += target->errors[b];
        error[1] += target->errors[b] * pow(frequency(b, bins), 2);
    }
    /* The bound that has room to spare gets less weight in the next window. */
    if (error[0] > 0) {
        const double lean = log(error[1] / allowed[1]) - log(error[0] / allowed[0]);
        tuning->tilt[field] = fmax(-4, fmin(tuning->tilt[field] + lean, 4));
    }
    for (int m = 0; m < 2; m++)
        error[m] += restored * energy[m];
    return SONOPOD_OK;
}

static sonopod_status code_field(frame *target, const frame *pressure, field_tuning *tuning,
                                 summary *totals, bytes *out)
{
    const int field = target->owner->id;
    double energy[2] = {0}, error[2] = {0};
    TRY(find_energy(target, energy, &totals->above[field]));
    const double prediction = pressure ? predict_density(target, pressure) : 0;
    TRY(choose_steps(target, energy, tuning, error));
    for (int m = 0; m < 2; m++) {
        totals->energy[field][m] += energy[m];
        totals->error[field][m] += energy[m] > 0 ? error[m] : 0;
    }
    return frame_write(target, prediction, out);
}

sonopod_status code_fields(stream *streams, field_modes *const *modes, window span,
                           field_tuning *tuning, summary *totals, bytes *out)
{
    static const int order[SONOPOD_FIELDS] = {SONOPOD_U, SONOPOD_P, SONOPOD_RHO};
    frame frames[SONOPOD_FIELDS] = {0};
    sonopod_status status = SONOPOD_OK;
    for (int i = 0; !status && i < SONOPOD_FIELDS; i++) {
        const int field = order[i];
        stream *owner = &streams[field];
        frame *pressure =
            field == SONOPOD_RHO && frames[SONOPOD_P].owner ? &frames[SONOPOD_P] : NULL;
        if (!has_stream(owner->shape, field))
            continue;
        status = frame_open(owner, NULL, span, &frames[field]);
        if (!status && pressure)
            status = decode_pressure(pressure);
        modes_output made = {0};
        const int64_t before = out->size;
        if (!status)
            status = field_modes_update(modes[field], &frames[field], &made);
        if (!status)
            status = code_field(&frames[field], pressure, tuning, totals, out);
        if (!status)
            status =
                field_modes_write(modes[field], &frames[field], &made, out->size - before, out);
        modes_output_free(&made);
        if (field != SONOPOD_P)
            frame_close(&frames[field]);
    }
    frame_close(&frames[SONOPOD_P]);
    return status;
}
