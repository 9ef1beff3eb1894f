/* Written by `labelfree export`. Export again rather than edit. */
/* A model in f32, with a lag of 4 frames. Its verdict is trusted. */
/* It takes 644 bytes of flash beside the code, and 1108 + 216 bytes of RAM. */

#ifndef LABELFREE_EXPORT_washer
#define LABELFREE_EXPORT_washer

#include "labelfree.h"

#define WASHER_CLASSES 7

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *washer_label(size_t index) {
    static const char *const names[] = {
        "idle",
        "fill",
        "heat",
        "wash",
        "drain",
        "rinse",
        "spin",
    };
    return index < 7 ? names[index] : NULL;
}

static const uint32_t washer_model[] = {
    0x4552464c, 0x00000001, 0x00000284, 0x4f464e49, 0x00000014, 0x00020001, 0x3f800000, 0x3f127f7f,
    0x00000000, 0x00000000, 0x4c414353, 0x00000020, 0x3f829516, 0x3f5a1f80, 0x3f6d374c, 0x3f5b6567,
    0x3cd2db20, 0x3f51f7b5, 0x3f1e8c17, 0x3f71cc04, 0x54484757, 0x00000070, 0xc04983f1, 0xc01107fe,
    0x40868cb7, 0xbe8a61c8, 0xbf9b58e3, 0xbf3c5989, 0x3fc92f9b, 0xc02dbb9c, 0xc00c9bad, 0xc00d5763,
    0x3f40f43f, 0xbf8c30c6, 0x3f3648bb, 0x409199e3, 0xbdbd52db, 0x40b540b9, 0xbe261795, 0xbd4268c6,
    0xc0b36fb8, 0x40325ce0, 0xbfb71145, 0xbfc6667c, 0xbfc946fa, 0x3f0b9a85, 0x400b7493, 0x3eaaa621,
    0xbfb1da1b, 0xbfb1a547, 0x53414942, 0x0000001c, 0x40148d85, 0xc0858aac, 0xbf727930, 0x402f5d84,
    0xc024416e, 0x3feb552a, 0xc054b75c, 0x52414853, 0x0000001c, 0x3e98e5cc, 0x3d39a818, 0x3df25376,
    0x3e7b638c, 0x3da42ec5, 0x3e076742, 0x3da37ceb, 0x45444f4e, 0x000000c4, 0x00000000, 0x00010005,
    0x3e360b61, 0x3c088889, 0x3eeb12c3, 0x3eeb12c3, 0x3f800000, 0x00000001, 0x00000006, 0x3f0de61f,
    0x3f0de61f, 0x3d0edaac, 0x3d0edaac, 0x3f800000, 0x00000002, 0x0000000f, 0x3f0de61d, 0x3f0de61d,
    0x3db2919d, 0x3db2919d, 0x3f800000, 0x00000003, 0x00000010, 0x3e8feab5, 0x3e8feab5, 0x3e3bcdbf,
    0x3e3bcdbf, 0x3f800000, 0x00000004, 0x00000004, 0x3f01bb86, 0x3f01bb86, 0x3d823504, 0x3d823504,
    0x3f800000, 0x00000005, 0x0000000d, 0x3f0c8b25, 0x3f0c8b25, 0x3dea5f43, 0x3dea5f43, 0x3f800000,
    0x00000006, 0x0000000a, 0x3f0fbbc5, 0x3f0fbbc5, 0x3d6b0c7b, 0x3d6b0c7b, 0x3f800000, 0x4b4e494c,
    0x00000040, 0x00000006, 0x3f0fbbc5, 0x00010000, 0x3c088889, 0x00020001, 0x3f0de61f, 0x00030002,
    0x3f0de61d, 0x00040003, 0x3e8feab5, 0x00040005, 0x3f0c8b25, 0x00050004, 0x3e9badd4, 0x00060004,
    0x3e4f9270, 0x4c42414c, 0x00000025, 0x656c6469, 0x6c696600, 0x6568006c, 0x77007461, 0x00687361,
    0x69617264, 0x6972006e, 0x0065736e, 0x6e697073, 0x00000000, 0x54414546, 0x00000023, 0x72727563,
    0x00746e65, 0x72626976, 0x6f697461, 0x6c66006e, 0x7400776f, 0x65706d65, 0x75746172, 0x00006572,
    0xb3d5b6ec,
};

#define WASHER_COLUMNS 4

/* The name of a value of a row, in UTF-8, or NULL past the last. */
static inline const char *washer_column(size_t index) {
    static const char *const names[] = {
        "current",
        "vibration",
        "flow",
        "temperature",
    };
    return index < 4 ? names[index] : NULL;
}

/* Each answer is for the frame this many before the latest. */
#define WASHER_LAG 4
/* The rows that make one frame, or zero if each row is a frame. */
#define WASHER_WINDOW 0
#define WASHER_WORDS 277

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {
    labelfree_stream stream;
    float memory[WASHER_WORDS];
} washer_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status washer_start(washer_classifier *classifier) {
    return labelfree_start(&classifier->stream, washer_model, sizeof washer_model,
        WASHER_LAG, classifier->memory, WASHER_WORDS);
}

static const float washer_test_rows[][WASHER_COLUMNS] = {
    {0.40251303f, 0.5144013f, -0.48774022f, -0.93239945f},
    {1.0035207f, -0.7516453f, 1.3324454f, 1.7167366f},
    {0.2979777f, -0.5637773f, -0.6526848f, -0.7589287f},
    {-0.37333727f, -0.49524307f, -1.5624766f, 0.30280647f},
    {1.4640608f, -0.42278945f, -0.60660404f, 0.31158057f},
    {0.23498422f, -0.36662257f, -1.6555517f, -0.100607336f},
    {0.78892213f, 0.49960902f, -1.3062541f, 1.0885563f},
};

static const float washer_test_probabilities[][WASHER_CLASSES] = {
    {0.9999555f, 1.193007e-9f, 9.634556e-10f, 2.8565492e-7f, 3.8651667e-8f, 3.5040594e-6f, 4.0751846e-5f},
    {0.9999968f, 6.9904534e-11f, 8.820392e-12f, 2.2657758e-7f, 3.7230752e-8f, 2.863936e-6f, 1.4038128e-8f},
    {0.9999886f, 1.4928869e-12f, 2.8322024e-12f, 7.1324436e-8f, 7.475592e-6f, 3.747792e-6f, 3.6101506e-12f},
    {0.99999946f, 2.1406203e-14f, 1.7825881e-14f, 8.41138e-11f, 5.112727e-7f, 1.0168089e-9f, 1.3565082e-13f},
    {0.9999995f, 1.4531436e-12f, 1.6632591e-13f, 3.7644343e-11f, 5.1219195e-7f, 2.7009633e-10f, 1.6109847e-12f},
    {0.99999946f, 9.027461e-11f, 2.0631798e-13f, 7.0662343e-12f, 5.1300486e-7f, 5.170361e-12f, 2.711754e-13f},
    {0.9999993f, 1.6721302e-7f, 1.3575821e-11f, 2.755438e-10f, 5.1281353e-7f, 1.0081496e-9f, 2.4891074e-11f},
    {0.9999064f, 9.2987604e-5f, 8.075419e-11f, 4.6923443e-10f, 4.0911732e-7f, 1.03582444e-7f, 3.039296e-9f},
};

/* Whether this device gives the host's answers, to within 1e-5. It restarts the classifier. */
static inline bool washer_self_test(washer_classifier *classifier) {
    labelfree_stream *stream = &classifier->stream;
    labelfree_decision decision;
    size_t frame = 0;
    bool agree = true;
    labelfree_restart(stream);
    for (size_t step = 0; step < 8 + 8 && frame < 8; step++) {
        labelfree_status status = step < 8
            ? labelfree_push_f32(stream, washer_test_rows[step % 7], WASHER_COLUMNS, &decision)
            : labelfree_drain(stream, &decision);
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < WASHER_CLASSES; label++) {
            float a = decision.probabilities[label], b = washer_test_probabilities[frame][label];
            agree = agree && a - b <= 1e-5f && b - a <= 1e-5f;
        }
        frame++;
    }
    labelfree_restart(stream);
    return agree && frame == 8;
}

#endif
