#include "kernels/moving_emitters.h"

#include <string.h>

#include "kernels/kernel.h"
#include "kernels/registers.h"
#include "kernels/transpose.h"

enum { CENTRE = TAPS / 2 - 1 }; /* the tap at or just before its substep */

/* Substep h has the taps of phase[h], for the samples from first + later[h] on. */
typedef struct {
    int64_t first;
    int phase[STRIP], later[STRIP + 1];
} strip_plan;

static strip_plan plan_strip(int substeps, int64_t index)
{
    strip_plan plan = {.first = index * STRIP * PERIOD / substeps - TAPS + 1};
    for (int h = 0, phase = (int)(index * STRIP * PERIOD % substeps); h < STRIP; h++) {
        plan.phase[h] = phase;
        plan.later[h + 1] = plan.later[h] + (phase + PERIOD >= substeps);
        phase += phase + PERIOD >= substeps ? PERIOD - substeps : PERIOD;
    }
    return plan;
}

/* One series of each emitter in a pack, which lie `stride` apart. Outside [first, end) it holds. */
typedef struct {
    const float *series;
    int64_t count, stride, first, end;
    int differenced;
} pack_series;

/* Takes in the changes of the samples from `first` on. Unless the series are changes themselves,
 * `level` is set to the value at the window's centre. */
INLINE void take_window(const pack_series *from, int64_t first, pack_window window,
                        double *restrict level)
{
    const int64_t head = min64(max64(from->first - first, 0), WINDOW),
                  tail = max64(min64(from->end - first, WINDOW), head),
                  centre = min64(max64(first + CENTRE, from->first), from->end - 1);
    if (from->count < PACK)
        memset(window, 0, sizeof(pack_window));
    if (head < tail)
        transpose(from->series + first + head, from->stride, from->count, tail - head, window[head],
                  PACK);
    for (int64_t e = 0; e < from->count; e++) {
        const float *own = from->series + e * from->stride;
        __builtin_prefetch(own + first + tail + 15, 0, 2);
        __builtin_prefetch(own + first + tail + 31, 0, 2);
        if (!from->differenced)
            level[e] = own[centre];
    }
    for (int64_t j = tail - 1; !from->differenced && j > head; j--)
        for (int e = 0; e < PACK; e += FLOATS)
            FLOATS_AT(window[j][e]) -= FLOATS_AT(window[j - 1][e]);
    memset(window, 0, (size_t)min64(head + !from->differenced, WINDOW) * sizeof *window);
    memset(window + tail, 0, (size_t)(WINDOW - tail) * sizeof *window);
}

INLINE void add_changes(const float *restrict changes, double *restrict level)
{
#pragma omp simd
    for (int e = 0; e < PACK; e++)
        level[e] += changes[e];
}

/* A substep is the sample before it, in double precision, and a mix of the changes around it. Those
 * are added from the outside in, which rounds least. The levels end at the next strip's centre. */
INLINE void interpolate(workspace *work, const strip_plan *plan, int rows,
                        double level[restrict][PACK])
{
    for (int h = 0; h < STRIP; h++) {
        const float *taps = work->change_taps[plan->phase[h]];
        const int at = plan->later[h];
        _Alignas(64) float mixed[4][PACK];
        for (int e = 0; e < PACK; e += FLOATS) {
            floats early[4] = {{0}}, late[4] = {{0}};
            for (int j = plan->phase[h] ? 0 : TAPS / 2; j < TAPS / 2; j++) {
#pragma GCC unroll 4
                for (int k = 0; k < rows; k++) {
                    early[k] += taps[j] * FLOATS_AT(work->windows[k][at + j][e]);
                    late[k] +=
                        taps[TAPS - 1 - j] * FLOATS_AT(work->windows[k][at + TAPS - 1 - j][e]);
                }
            }
#pragma GCC unroll 4
            for (int k = 0; k < rows; k++)
                FLOATS_AT(mixed[k][e]) = early[k] + late[k];
        }
#pragma GCC unroll 4
        for (int k = 0; k < rows; k++) {
#pragma omp simd
            for (int e = 0; e < PACK; e++)
                work->values[k][h][e] = level[k][e] + mixed[k][e];
            if (plan->later[h + 1] > at)
                add_changes(work->windows[k][at + CENTRE + 1], level[k]);
        }
    }
}

/* The block is zero outside, where its series held. The jumps are as large as the steady terms and
 * must cancel those of the next blocks, so this is in double precision. */
static void cut_ends(workspace *work, const strip_plan *plan, const emitter_block *pack,
                     double level[4][PACK])
{
    double outside[STRIP][2] = {{0}};
    for (int h = 0; h < STRIP; h++)
        for (int j = 0; j < TAPS; j++) {
            const int64_t sample = plan->first + plan->later[h] + j;
            if (sample < 0 || sample >= work->sum->samples)
                outside[h][sample >= 0] += work->taps[plan->phase[h]][j];
        }
    for (int k = 0; k < 4; k++) {
        double first[PACK] = {0}, last[PACK];
        for (int64_t e = 0, c = k; e < pack->count; e++, c += 4)
            first[e] = pack->start ? pack->start[c] : pack->series[c * pack->stride];
        memcpy(last, level[k], sizeof last);
        for (int j = plan->later[STRIP] + CENTRE + 1; j < WINDOW; j++)
            add_changes(work->windows[k][j], last);
        for (int h = 0; h < STRIP; h++)
            for (int e = 0; e < PACK; e++)
                work->values[k][h][e] -= outside[h][0] * first[e] + outside[h][1] * last[e];
    }
}

/* The strips have room for a whole pack. */
INLINE void hand_out(const workspace *work, int rows, int64_t count, double (*to)[STRIP])
{
    for (int k = 0; k < rows; k++)
        transpose_doubles(work->values[k][0], PACK, STRIP, count, to[k],
                          sizeof(strip) / sizeof(double));
}

static void fill_terms(workspace *work, const strip_plan *plan, const emitter_block *pack,
                       double level[4][PACK], strip *to)
{
    const int64_t samples = work->sum->samples;
    for (int k = 0; k < 4; k++) {
        for (int64_t e = 0; pack->start && plan->first == 1 - TAPS && e < pack->count; e++)
            level[k][e] = pack->start[4 * e + k];
        take_window(&(pack_series){pack->series + k * pack->stride, pack->count, 4 * pack->stride,
                                   0, samples, pack->start != NULL},
                    plan->first, work->windows[k], level[k]);
    }
    interpolate(work, plan, 4, level);
    if (plan->first < 0 || plan->first + WINDOW > samples)
        cut_ends(work, plan, pack, level);
    hand_out(work, 4, pack->count, to->term);
}

static void fill_places(workspace *work, const strip_plan *plan, const emitter_block *pack,
                        strip *to)
{
    const int64_t stride = pack->displacement_stride;
    double level[3][PACK] = {{0}};
    for (int k = 0; k < 3; k++)
        take_window(&(pack_series){pack->displacement + k * stride, pack->count, 3 * stride,
                                   -DISPLACEMENT_MARGIN, work->sum->samples + DISPLACEMENT_MARGIN,
                                   0},
                    plan->first, work->windows[k], level[k]);
    interpolate(work, plan, 3, level);
    hand_out(work, 3, pack->count, to->xyz);
}

INLINE void convect(const strip_frame *restrict frame, strip *restrict own)
{
#pragma omp simd
    for (int h = 0; h < STRIP; h++) {
        const double q = own->term[0][h];
        own->far[h] = q - frame->mach[0][h] * own->term[1][h] -
                      frame->mach[1][h] * own->term[2][h] - frame->mach[2][h] * own->term[3][h];
        own->term[1][h] -= frame->mach[0][h] * q;
        own->term[2][h] -= frame->mach[1][h] * q;
        own->term[3][h] -= frame->mach[2][h] * q;
    }
}

static green_kind kind_of(const green_function *green)
{
    return green_is_line(green) ? LINE_IN_FLOW : green_in_flow(green) ? IN_FLOW : IN_STILL_AIR;
}

void KERNEL(fill_strips)(workspace *work, const emitter_block *group, int64_t index)
{
    const green_kind kind = kind_of(&work->sum->radiator->green);
    const strip_plan plan = plan_strip(work->sum->radiator->substeps, index);
    for (int64_t first = 0; first < group->count; first += PACK) {
        const emitter_block pack = emitter_slice(group, first, min64(PACK, group->count - first));
        fill_terms(work, &plan, &pack, work->levels[first / PACK], work->strips + first);
        if (pack.displacement)
            fill_places(work, &plan, &pack, work->strips + first);
        for (int64_t e = first; kind != IN_STILL_AIR && e < first + pack.count; e++)
            convect(work->frames + index, work->strips + e);
    }
}
CHOOSE_AT_LOAD(fill_strips);

/* A strip as it reaches one observer. The weights are of the whole pressure and the thickness
 * noise; a line has them for each of its terms. */
typedef struct {
    double offset[STRIP]; /* from the nearest node */
    double node[STRIP];   /* plus ROUNDER */
    struct {
        double near[2][STRIP], far[2][STRIP]; /* of t^7 and of t^6: see add_strip */
    } term[MOST_LINE_TERMS];
} impulses;

/* Added to a number, it rounds that to a whole one, which the sum's low bits then hold. */
#define ROUNDER 0x1p52

/* What tracing needs of one field point, where no store to the nodes can change it. */
typedef struct {
    double xyz[3][STRIP];
    double emitted[STRIP]; /* each substep's node, but for the travel */
    double beta2, factor, per_metre;
    double last; /* node */
    line_series series;
} listener;

/* Sets a line's weights from term 1 on. Those of term 0 are q' + L'.grad S, and `load` is the
 * second half of that. */
INLINE void weigh_line(const listener *ear, const double *over, double load[2][STRIP], int parts,
                       impulses *restrict to)
{
    const double rate = -DEGREE * ear->per_metre;
    double u[STRIP], du[STRIP], value[2][STRIP], slope[2][STRIP];
#pragma omp simd
    for (int h = 0; h < STRIP; h++) {
        const line_weight w = first_line_weight(&ear->series, over[h]);
        u[h] = value[0][h] = w.u, du[h] = slope[0][h] = w.du;
        value[1][h] = 1, slope[1][h] = 0;
    }
    for (int j = 1; j < ear->series.terms; j++) {
#pragma omp simd
        for (int h = 0; h < STRIP; h++) {
            const line_weight w = next_line_weight(
                (line_weight){value[0][h], slope[0][h], value[1][h], slope[1][h], u[h], du[h]});
            value[0][h] = w.value, slope[0][h] = w.slope;
            value[1][h] = w.last_value, slope[1][h] = w.last_slope;
            for (int part = 0; part < parts; part++) {
                to->term[j].near[part][h] = -w.last_slope * load[part][h];
                to->term[j].far[part][h] = w.last_value * rate * to->term->near[part][h];
            }
        }
    }
}

/* The observer's offset from an emitter at y. */
INLINE green_ray ray_to(const listener *ear, const strip_frame *frame, int64_t h, green_kind kind,
                        double y0, double y1, double y2)
{
    green_function own;
    own.beta2 = ear->beta2;
    own.mach[0] = frame->mach[0][h], own.mach[1] = frame->mach[1][h],
    own.mach[2] = frame->mach[2][h];
    own.line[0] = frame->line[0][h], own.line[1] = frame->line[1][h],
    own.line[2] = frame->line[2][h];
    return green_trace(&own, kind, ear->xyz[0][h] - y0, ear->xyz[1][h] - y1, ear->xyz[2][h] - y2);
}

INLINE void trace_strip(const listener *restrict ear, const strip_frame *restrict frame,
                        const strip *restrict from, const double *y, int displaced, int parts,
                        green_kind kind, impulses *restrict to)
{
    const double factor = ear->factor, per_metre = ear->per_metre, last = ear->last,
                 far_factor = -DEGREE * per_metre * factor, y0 = y[0], y1 = y[1], y2 = y[2];
    double overs[STRIP], loads[2][STRIP];
#pragma omp simd
    for (int64_t h = 0; h < STRIP; h++) {
        const green_ray ray = displaced ? ray_to(ear, frame, h, kind, y0 + from->xyz[0][h],
                                                 y1 + from->xyz[1][h], y2 + from->xyz[2][h])
                                        : ray_to(ear, frame, h, kind, y0, y1, y2);
        double arrival = ear->emitted[h] + (ray.S - ray.along) * per_metre;
        arrival = arrival > 0 ? arrival : 0;
        arrival = arrival < last ? arrival : last;
        const double node = arrival + ROUNDER;
        to->node[h] = node, to->offset[h] = arrival - (node - ROUNDER);
        const double over = 1 / ray.S, slope = over * far_factor, upwind = ray.along * over;
        const double q = from->term[0][h], far = kind == IN_STILL_AIR ? q : from->far[h];
        const double load =
            over * (from->term[1][h] * ray.x + from->term[2][h] * ray.y + from->term[3][h] * ray.z);
        if (kind == LINE_IN_FLOW) {
            to->term->near[0][h] = (far + load) * factor;
            to->term->near[1][h] = q * factor * (1 - upwind);
            loads[0][h] = load * factor, loads[1][h] = -q * factor * upwind;
            overs[h] = over;
            continue;
        }
        const double spread = over * over * factor;
        to->term->near[0][h] = load * spread;
        to->term->far[0][h] = (far + load) * slope;
        if (parts == 2 && kind == IN_FLOW) {
            to->term->near[1][h] = -q * upwind * spread;
            to->term->far[1][h] = q * (1 - upwind) * slope;
        } else if (parts == 2) {
            to->term->far[1][h] = q * slope;
        }
    }
    if (kind == LINE_IN_FLOW)
        weigh_line(ear, overs, loads, parts, to);
}

/* With t = x - MOMENT_CENTRES[m], moment m of a delta(t - x) + b delta'(t - x) is a t^7 - 7 b t^6.
 * A line's terms lie `size` apart. */
INLINE void add_strip(const impulses *restrict arrived, int parts, green_kind kind, int terms,
                      int64_t size, double *whole, double *thickness)
{
#pragma GCC unroll 8
    for (int h = 0; h < STRIP; h++) {
        uint64_t bits;
        memcpy(&bits, arrived->node + h, sizeof bits);
        const int64_t node = (int64_t)(uint32_t)bits * MOMENTS;
#pragma GCC unroll 4
        for (int m = 0; m < MOMENTS; m += DOUBLES) {
            const doubles t = arrived->offset[h] - DOUBLES_AT(MOMENT_CENTRES[m]), cube = t * t * t,
                          sixth = cube * cube;
#pragma GCC unroll 2
            for (int part = 0; part < parts; part++) {
                double *to = (part ? thickness : whole) + node + m;
                const double *near = arrived->term->near[part], *far = arrived->term->far[part];
                if (kind == LINE_IN_FLOW)
                    DOUBLES_AT(*to) += sixth * t * near[h];
                else if (kind == IN_STILL_AIR && part)
                    DOUBLES_AT(*to) += sixth * far[h];
                else
                    DOUBLES_AT(*to) += sixth * (near[h] * t + far[h]);
                for (int j = 1; kind == LINE_IN_FLOW && j < terms; j++)
                    DOUBLES_AT(to[j * size]) += sixth * (arrived->term[j].near[part][h] * t +
                                                         arrived->term[j].far[part][h]);
            }
        }
    }
}

INLINE void listen_at(const workspace *work, int64_t point, int64_t index, listener *restrict ear)
{
    const radiator *self = work->sum->radiator;
    const strip_frame *frame = work->frames + index;
    const double *x = self->field_xyz + 3 * point;
    ear->beta2 = self->green.beta2, ear->factor = image_factor(self, point);
    ear->per_metre = NODES_PER_SAMPLE / (self->green.beta2 * self->sample_length);
    ear->last = (double)(work->sum->length * NODES_PER_SAMPLE - 1);
    ear->series = self->series ? self->series[point / self->green.images.count] : (line_series){0};
    const double first = (double)(index * STRIP), lag = (double)self->lag[point];
    for (int h = 0; h < STRIP; h++)
        ear->emitted[h] = NODES_PER_SAMPLE * ((first + h) * work->substep - UPSAMPLING_TAIL - lag);
    for (int k = 0; k < 3; k++)
        for (int h = 0; h < STRIP; h++)
            ear->xyz[k][h] = frame->rotation[0][k][h] * (x[0] - frame->shift[0][h]) +
                             frame->rotation[1][k][h] * (x[1] - frame->shift[1][h]) +
                             frame->rotation[2][k][h] * (x[2] - frame->shift[2][h]);
}

enum { FETCHED = 2 * GROUP + 2 }; /* nodes that a group's strips are likely to reach */

/* The first of those, about where its middle emitter arrives halfway through the strip. */
static int64_t first_node(const workspace *work, const emitter_block *group, int64_t index,
                          int64_t point)
{
    const radiator *self = work->sum->radiator;
    const strip_frame *frame = work->frames + min64(index, work->frame_count - 1);
    const double *y = group->xyz + 3 * (group->count / 2);
    double x[3];
    for (int k = 0; k < 3; k++)
        x[k] = frame->shift[k][STRIP / 2] + frame->rotation[k][0][STRIP / 2] * y[0] +
               frame->rotation[k][1][STRIP / 2] * y[1] + frame->rotation[k][2][STRIP / 2] * y[2];
    const double sample =
        ((double)index + 0.5) * STRIP * work->substep - UPSAMPLING_TAIL - (double)self->lag[point] +
        green_travel(&self->green, x, self->field_xyz + 3 * point) / self->sample_length;
    const double last = (double)(NODES_PER_SAMPLE * work->sum->length - FETCHED);
    return (int64_t)fmin(fmax(NODES_PER_SAMPLE * sample - FETCHED / 2.0, 0), last);
}

/* Each strip is added after the next was traced, so the roots and quotients have time. Meanwhile
 * the next observer's nodes are fetched, which have long left the cache. */
INLINE void add_strips(const workspace *work, const emitter_block *group, int64_t index, int parts,
                       green_kind kind, double *totals)
{
    const radiator *self = work->sum->radiator;
    const strip_frame *frame = work->frames + index;
    const int64_t size = work->sum->size, count = group->count;
    const double *xyz = group->xyz;
    const int displaced = group->displacement != NULL;
    _Alignas(64) impulses arrived[2];
    _Alignas(64) listener ear;
    for (int64_t o = 0; o < self->field_points; o++) {
        double *whole = totals + totals_index(self, o, parts, 0) * size,
               *thickness = totals + totals_index(self, o, parts, parts - 1) * size;
        const int64_t next = (o + 1) % self->field_points;
        const double *coming = totals + totals_index(self, next, parts, 0) * size +
                               first_node(work, group, index + (next == 0), next) * MOMENTS;
        listen_at(work, o, index, &ear);
        for (int64_t e = 0; e <= count; e++) {
            if (e < count && displaced)
                trace_strip(&ear, frame, work->strips + e, xyz + 3 * e, 1, parts, kind,
                            arrived + e % 2);
            else if (e < count)
                trace_strip(&ear, frame, work->strips + e, xyz + 3 * e, 0, parts, kind,
                            arrived + e % 2);
            for (int part = 0; part < parts; part++)
                for (int64_t node = 2 * e; node < 2 * e + 2; node++)
                    __builtin_prefetch(coming + part * (thickness - whole) + node * MOMENTS, 1, 2);
            if (e > 0)
                add_strip(arrived + (e - 1) % 2, parts, kind, ear.series.terms, size, whole,
                          thickness);
        }
    }
}

void KERNEL(radiate_strips)(const workspace *work, const emitter_block *group, int64_t index,
                            double *totals)
{
    const green_kind kind = kind_of(&work->sum->radiator->green);
    const int both = work->sum->parts == 2;
    if (both && kind == LINE_IN_FLOW)
        add_strips(work, group, index, 2, LINE_IN_FLOW, totals);
    else if (kind == LINE_IN_FLOW)
        add_strips(work, group, index, 1, LINE_IN_FLOW, totals);
    else if (both && kind == IN_FLOW)
        add_strips(work, group, index, 2, IN_FLOW, totals);
    else if (both)
        add_strips(work, group, index, 2, IN_STILL_AIR, totals);
    else if (kind == IN_FLOW)
        add_strips(work, group, index, 1, IN_FLOW, totals);
    else
        add_strips(work, group, index, 1, IN_STILL_AIR, totals);
}
CHOOSE_AT_LOAD(radiate_strips);

void KERNEL(filter_grid)(const grid_node *taps, const grid_node *nodes, int64_t length,
                         double *signal)
{
    const double *weights = (const double *)taps;
    for (int64_t i = 0; i < 2 * length; i++) {
        const int64_t first = i * NODES_PER_SAMPLE / 2 - GRID_REACH;
        double sum = 0;
        if (first >= 0 && first + GRID_TAPS <= length * NODES_PER_SAMPLE) {
            const double *moments = (const double *)(nodes + first);
#pragma omp simd reduction(+ : sum) simdlen(32)
            for (int j = 0; j < GRID_TAPS * MOMENTS; j++)
                sum += weights[j] * moments[j];
        }
        signal[i] = sum;
    }
}
CHOOSE_AT_LOAD(filter_grid);
