/* An open record, and how its datasets and attributes are read. A call that returns an int or a
 * pointer fails with 1 or NULL, and leaves the cause in sonopod_error(). */
#pragma once

#include <hdf5.h>

#include "formats/record_reader.h"
#include "sonopod/fail.h"
#include "sonopod/motion.h"

enum { ANY = -1, MAX_ARRAYS = 18 };
#define MAX_SAMPLES 200000000LL

#define REFUSE(...) sonopod_fail(SONOPOD_BAD_FILE, __VA_ARGS__)

typedef struct {
    sonopod_source source;
    sonopod_surface surface;
    hid_t file, fields[SONOPOD_FIELDS];
    hid_t geometry[2];              /* the centres and the areas, if each sample has its own */
    sonopod_moving_surface *moving; /* made of those */
    int64_t stored_samples, first_sample;
    void *arrays[MAX_ARRAYS];
    int array_count;
    const double *times; /* [stored_samples] */
    /* Each bars FW-H, unless it is empty. */
    char stored_refusal[REASON_SIZE], sample_fault[REASON_SIZE];
} record;

/* `size` entries are ANY where each value will do; a check replaces those by what it found. */
typedef struct {
    int rank;
    int64_t size[3];
} shape;

/* Zeros, which last until the record is closed. */
void *record_allocate(record *self, int64_t count, size_t size);

int record_has(const record *self, const char *name);

sonopod_status check_shape(hid_t dataset, const char *name, int64_t longest, shape *wanted);

/* A whole dataset, converted to `type`. */
void *read_array(record *self, const char *name, hid_t type, int64_t longest, shape *wanted);

/* Leaves `values` alone if the attribute is absent. */
sonopod_status read_attribute(const record *self, const char *group, const char *name, int count,
                              double *values);

/* A dataset [samples][faces] or [samples][faces][3], for read_rows. That one leaves no message. */
hid_t open_cached(const record *self, const char *name);
int read_rows(const record *self, hid_t dataset, int rank, int64_t first, int64_t count,
              double *values);

/* record_attributes.c: the medium, the kind of surface, its steady motion and its symmetry. */
int read_attributes(record *self, const input_options *options);

/* record_surface.c, in this order. open_geometry needs the times. */
int open_geometry(record *self);
int read_surface(record *self);
int follow_geometry(record *self);
