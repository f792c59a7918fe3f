/* Matrix products of a tile's size, in rows of floats. */
#pragma once

#include "base/base.h"

/* Entry (i, j) is at[i * stride + j], or if `transposed`, at[j * stride + i]. */
typedef struct {
    const float *at;
    int64_t stride;
    int transposed;
} matrix_view;

typedef enum { SET_C, TAKE_FROM_C, ADD_TO_C } product_use;

/* A [rows][inner] times B [inner][columns], for C [rows][columns]. */
void product(int rows, int columns, int inner, matrix_view A, matrix_view B, product_use use,
             float *C, int64_t stride);

/* rows [size][columns] = T rows. Only the upper triangle of the view is read, or the lower. */
void triangle_product(int size, int columns, matrix_view T, int upper, float *rows);
