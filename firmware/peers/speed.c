/* The shapes and numbers of examples/src/bin/speed.rs, through CMSIS-DSP and through emlearn.
 * Every size is a constant, so that link-time optimisation can do its best for both. */

#include <stdbool.h>

#include "arm_math.h"
#include "eml_net.h"

enum { FRAMES = 8, WEIGHTS = 1, BIAS = 2, INPUTS = 3 };

/* Input by input for emlearn, and output by output for CMSIS-DSP. */
static float weights[2][128 * 26], transposed[2][128 * 26], bias[2][32], frames[FRAMES * 128];

static void fill(float *table, int count, uint32_t seed, float range) {
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        table[i] = (int32_t)seed * (range / 2147483648.0f);
    }
}

static void make_layer(int layer, int inputs, int outputs) {
    fill(weights[layer], inputs * outputs, WEIGHTS, 0.25f);
    fill(bias[layer], outputs, BIAS, 0.25f);
    for (int i = 0; i < inputs * outputs; i++) {
        transposed[layer][i % outputs * inputs + i / outputs] = weights[layer][i];
    }
}

static inline void cmsis_layer(int layer, int inputs, int outputs, const float *x, float *z) {
    arm_matrix_instance_f32 matrix = {outputs, inputs, transposed[layer]};
    arm_mat_vec_mult_f32(&matrix, x, z);
    arm_add_f32(z, bias[layer], z, outputs);
}

static inline void cmsis_softmax(float *z, int classes) {
    float highest, total;
    arm_max_no_idx_f32(z, classes, &highest);
    arm_offset_f32(z, -highest, z, classes);
    arm_vexp_f32(z, z, classes);
    arm_accumulate_f32(z, classes, &total);
    arm_scale_f32(z, 1.0f / total, z, classes);
}

/* tools/compare finds these in a trace by their names. */
#define MEASURED(name) __attribute__((noipa, flatten)) static void measured_##name(const float *x, float *q)

MEASURED(cmsis_small) { cmsis_layer(0, 16, 6, x, q), cmsis_softmax(q, 6); }
MEASURED(cmsis_large) { cmsis_layer(0, 128, 26, x, q), cmsis_softmax(q, 26); }
MEASURED(cmsis_deep) {
    float units[32];
    cmsis_layer(0, 32, 32, x, units);
    for (int i = 0; i < 32; i++) units[i] = units[i] > 0 ? units[i] : 0;
    cmsis_layer(1, 32, 8, units, q), cmsis_softmax(q, 8);
}

MEASURED(emlearn_small) { eml_net_forward(x, 16, weights[0], bias[0], EmlNetActivationSoftmax, q, 6); }
MEASURED(emlearn_large) { eml_net_forward(x, 128, weights[0], bias[0], EmlNetActivationSoftmax, q, 26); }
MEASURED(emlearn_deep) {
    float units[32];
    eml_net_forward(x, 32, weights[0], bias[0], EmlNetActivationRelu, units, 32);
    eml_net_forward(units, 32, weights[1], bias[1], EmlNetActivationSoftmax, q, 8);
}

typedef void Predict(const float *, float *);

/* Runs both libraries, and returns whether they agree. */
static bool run(Predict *cmsis, Predict *emlearn, int inputs, int classes) {
    float q[2][FRAMES][26];
    bool agree = true;
    for (int t = 0; t < FRAMES; t++) cmsis(&frames[t * inputs], q[0][t]);
    for (int t = 0; t < FRAMES; t++) emlearn(&frames[t * inputs], q[1][t]);
    for (int t = 0; t < FRAMES; t++) {
        for (int c = 0; c < classes; c++) agree &= fabsf(q[0][t][c] - q[1][t][c]) < 1e-5f;
    }
    return agree;
}

int main(void) {
    fill(frames, FRAMES * 128, INPUTS, 2.0f);
    make_layer(0, 16, 6);
    bool agree = run(measured_cmsis_small, measured_emlearn_small, 16, 6);
    make_layer(0, 128, 26);
    agree &= run(measured_cmsis_large, measured_emlearn_large, 128, 26);
    make_layer(0, 32, 32), make_layer(1, 32, 8);
    agree &= run(measured_cmsis_deep, measured_emlearn_deep, 32, 8);
    return !agree;
}
