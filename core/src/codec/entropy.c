#include "codec/entropy.h"

#include "codec/passes.h"
#include "codec/serial.h"

/* Passes are several times as fast, but take more bytes to start and need some rows to learn from.
 */
enum { LEAST_CHUNKS = 512, LEAST_ROWS = 8 };

static int chunks_in_use(const int32_t *row, int columns)
{
    static const int32_t zeros[CHUNK];
    int count = (columns + CHUNK - 1) / CHUNK;
    while (count > 0 &&
           !memcmp(row + (count - 1LL) * CHUNK, zeros,
                   sizeof(int32_t) * (size_t)min64(CHUNK, columns - (count - 1) * CHUNK)))
        count--;
    return count;
}

void put_matrix(bytes *out, const int32_t *values, int rows, int columns)
{
    int32_t chunks[MAX_CODED_SIDE];
    int used = 0, filled = 0, all = 0;
    for (int row = 0; row < rows; row++) {
        all += chunks[row] = chunks_in_use(values + (int64_t)row * columns, columns);
        filled += chunks[row] > 0;
        used = chunks[row] > 0 ? row + 1 : used;
    }
    const int in_passes = filled >= LEAST_ROWS && all >= LEAST_CHUNKS;
    put_count(out, in_passes ? rows + used : used);
    if (used > 0)
        (in_passes ? put_in_passes : put_serially)(out, values, chunks, used, columns);
}

void get_matrix(cursor *in, int32_t *values, int rows, int columns)
{
    memset(values, 0, (size_t)rows * (size_t)columns * sizeof(int32_t));
    const int count = (int)get_count(in, rows < LEAST_ROWS ? rows : 2 * rows);
    if (count > rows)
        get_in_passes(in, values, count - rows, columns);
    else if (count > 0)
        get_serially(in, values, count, columns);
}
