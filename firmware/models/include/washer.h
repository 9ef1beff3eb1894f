/* Written by `labelfree export`. Export again rather than edit. */
/* A model in f32, with a lag of 4 frames. Its verdict is trusted. */
/* It takes 644 bytes of flash beside the code, and 1108 + 192 bytes of RAM. */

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
    0x4552464c, 0x00000001, 0x00000284, 0x4f464e49, 0x00000014, 0x00020001, 0x3f800000, 0x3e99999a,
    0x00000000, 0x00000000, 0x4c414353, 0x00000020, 0x3f829516, 0x3f5a1f80, 0x3f6d374c, 0x3f5b6567,
    0x3cd2db20, 0x3f51f7b5, 0x3f1e8c17, 0x3f71cc04, 0x54484757, 0x00000070, 0xc045dc88, 0xc009f7b3,
    0x40814837, 0xbe5d3357, 0xbf944aa5, 0xbf319db9, 0x3fca93a3, 0xc02d5f5c, 0xc00d6ddd, 0xc007470f,
    0x3f3a771a, 0xbf8c1dc5, 0x3f3129f8, 0x40908d4e, 0xbd612725, 0x40b0e5f3, 0xbe0547c8, 0xbcd48ceb,
    0xc0b1fc08, 0x4032206b, 0xbfb26b6f, 0xbfc6a51e, 0xbfcabb7c, 0x3f16c898, 0x4009b0f0, 0x3eac539a,
    0xbfb2f7b5, 0xbfb1acbc, 0x53414942, 0x0000001c, 0x4010a89e, 0xc07db216, 0xbf4c805e, 0x402baf8e,
    0xc028855b, 0x3fe53bd3, 0xc05669b0, 0x52414853, 0x0000001c, 0x3e98c9ac, 0x3d3b3f4d, 0x3df2bcaa,
    0x3e7b04ee, 0x3da3fe38, 0x3e077bd3, 0x3da37d46, 0x45444f4e, 0x000000c4, 0x00000000, 0x00010005,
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
    0x6947c27e,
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
    {0.99904406f, 6.1639876e-6f, 1.0817949e-5f, 9.477507e-5f, 4.088967e-5f, 0.00030795127f, 0.00049521343f},
    {0.9996952f, 3.6513526e-7f, 8.109363e-7f, 4.592469e-5f, 3.5168996e-5f, 0.00021499845f, 7.664719e-6f},
    {0.99944866f, 1.0602571e-7f, 4.7173248e-7f, 2.7118687e-5f, 0.00033282646f, 0.0001907356f, 9.9529124e-8f},
    {0.9998937f, 4.855425e-9f, 3.413032e-8f, 1.3481348e-6f, 0.00010115367f, 3.7467537e-6f, 1.2991742e-9f},
    {0.9998937f, 7.754728e-8f, 3.4574857e-8f, 9.352319e-7f, 0.00010361023f, 1.705879e-6f, 1.532e-10f},
    {0.9998929f, 7.8167943e-7f, 3.0224935e-8f, 6.282726e-7f, 0.00010509168f, 5.369575e-7f, 7.7825874e-10f},
    {0.9998597f, 3.408154e-5f, 2.7508934e-8f, 5.9877084e-7f, 0.00010415087f, 1.4423072e-6f, 7.3849314e-8f},
    {0.9990399f, 0.00085372146f, 2.7180121e-8f, 5.820657e-7f, 8.882957e-5f, 1.5016879e-5f, 1.846104e-6f},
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
