/* Written by `labelfree export`. Export again rather than edit. */
/* A model in integers, with no lag. Its verdict is trusted. */
/* It takes 844 bytes of flash beside the code, and 448 + 200 bytes of RAM. */

#ifndef LABELFREE_EXPORT_deep_integer
#define LABELFREE_EXPORT_deep_integer

#include "labelfree.h"

#define DEEP_INTEGER_CLASSES 7

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *deep_integer_label(size_t index) {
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

static const uint32_t deep_integer_model[] = {
    0x4552464c, 0x00000001, 0x0000034c, 0x464e4949, 0x0000000c, 0x09280002, 0x0000000d, 0x00000000,
    0x4c435349, 0x00000020, 0x00000414, 0x000a1b44, 0x000003b4, 0x000a1b6d, 0x0000001a, 0x000a1a3f,
    0x0000027a, 0x000a1e3a, 0x5259414c, 0x00000010, 0x00000004, 0x00010009, 0x00000009, 0x00010006,
    0x44494849, 0x00000104, 0x0000000e, 0xd97c4301, 0xf11ef5d8, 0x1cff0b2a, 0x21aaf261, 0xb7d4dfba,
    0xee78dc65, 0x165207d0, 0xe6fcd41c, 0xea51f5bf, 0x0e85e3c9, 0x31bff0ea, 0xfbfd9d4f, 0x0586f64d,
    0xf959ee79, 0xf797bcb2, 0xd4b9ffc1, 0xef4b29d9, 0x065b4afc, 0x002dd9eb, 0x0055f237, 0xffb0cf57,
    0x005fa567, 0x005182cc, 0x004f4c41, 0x001c022c, 0x00403da7, 0x003d2af3, 0x0000000d, 0x01c3feae,
    0x2c06097d, 0x1c7403fe, 0x050e266f, 0x2103202b, 0xecc4f628, 0x23b61dab, 0xfec7f407, 0x26dfee42,
    0xebb9df3a, 0x01fa309c, 0x03e1e85e, 0x0c46331a, 0x245c0242, 0xf1abedcb, 0x07d1055d, 0xfb9f0352,
    0x1b77011d, 0xfd800d64, 0x0650f5fb, 0xf6210aa4, 0x04f4104e, 0xf3370c27, 0x1d760c2b, 0x0000ed58,
    0x0000167b, 0x0000ff94, 0x0000031c, 0x00000162, 0x00001d1a, 0x0009e5ca, 0x0010dd88, 0x002ca7ba,
    0x000e6eca, 0xfff8ae43, 0x000a0ae9, 0x54475749, 0x00000054, 0x08c01497, 0x0f01dc2a, 0xf17bef24,
    0x138cf424, 0x0a7a116e, 0xe89ced08, 0xb4582b6f, 0xfd12d8cd, 0x06bbd41f, 0x2748f7ae, 0xdc42192e,
    0xd2ebde0c, 0x0ede1860, 0xfb6f12a3, 0x0288e26e, 0x2595eaf0, 0xf79b1aeb, 0xdf9602c7, 0xe8d317fa,
    0x1202dc63, 0xe5510f5a, 0x41494249, 0x0000001c, 0x000cae67, 0xffc37565, 0xffeba353, 0xfffda942,
    0xffd741f4, 0x00355f9e, 0x001c443c, 0x52415249, 0x0000000e, 0x049c01c1, 0x01f9031a, 0x02e903ac,
    0x000003a7, 0x45444f4e, 0x000000c4, 0x00000000, 0x00010005, 0x3e360b61, 0x3c088889, 0x3eeb12c3,
    0x3eeb12c3, 0x3f800000, 0x00000001, 0x00000006, 0x3f0de61f, 0x3f0de61f, 0x3d0edaac, 0x3d0edaac,
    0x3f800000, 0x00000002, 0x0000000f, 0x3f0de61d, 0x3f0de61d, 0x3db2919d, 0x3db2919d, 0x3f800000,
    0x00000003, 0x00000010, 0x3e8feab5, 0x3e8feab5, 0x3e3bcdbf, 0x3e3bcdbf, 0x3f800000, 0x00000004,
    0x00000004, 0x3f01bb86, 0x3f01bb86, 0x3d823504, 0x3d823504, 0x3f800000, 0x00000005, 0x0000000d,
    0x3f0c8b25, 0x3f0c8b25, 0x3dea5f43, 0x3dea5f43, 0x3f800000, 0x00000006, 0x0000000a, 0x3f0fbbc5,
    0x3f0fbbc5, 0x3d6b0c7b, 0x3d6b0c7b, 0x3f800000, 0x4b4e494c, 0x00000040, 0x00000006, 0x3f0fbbc5,
    0x00010000, 0x3c088889, 0x00020001, 0x3f0de61f, 0x00030002, 0x3f0de61d, 0x00040003, 0x3e8feab5,
    0x00040005, 0x3f0c8b25, 0x00050004, 0x3e9badd4, 0x00060004, 0x3e4f9270, 0x4c42414c, 0x00000025,
    0x656c6469, 0x6c696600, 0x6568006c, 0x77007461, 0x00687361, 0x69617264, 0x6972006e, 0x0065736e,
    0x6e697073, 0x00000000, 0xc026d7c4,
};

#define DEEP_INTEGER_COLUMNS 4

/* The name of a value of a row, in UTF-8, or NULL past the last. */
static inline const char *deep_integer_column(size_t index) {
    static const char *const names[] = {
        "current",
        "vibration",
        "flow",
        "temperature",
    };
    return index < 4 ? names[index] : NULL;
}

/* Each answer is for the frame this many before the latest. */
#define DEEP_INTEGER_LAG 0
/* The rows that make one frame, or zero if each row is a frame. */
#define DEEP_INTEGER_WINDOW 0
#define DEEP_INTEGER_WORDS 112

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {
    labelfree_integer_stream stream;
    float memory[DEEP_INTEGER_WORDS];
} deep_integer_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status deep_integer_start(deep_integer_classifier *classifier) {
    return labelfree_integer_start_network(&classifier->stream, deep_integer_model, sizeof deep_integer_model,
        classifier->memory, DEEP_INTEGER_WORDS);
}

static const float deep_integer_test_rows[][DEEP_INTEGER_COLUMNS] = {
    {0.40251303f, 0.5144013f, -0.48774022f, -0.93239945f},
    {1.0035207f, -0.7516453f, 1.3324454f, 1.7167366f},
    {0.2979777f, -0.5637773f, -0.6526848f, -0.7589287f},
    {-0.37333727f, -0.49524307f, -1.5624766f, 0.30280647f},
    {1.4640608f, -0.42278945f, -0.60660404f, 0.31158057f},
    {0.23498422f, -0.36662257f, -1.6555517f, -0.100607336f},
    {0.78892213f, 0.49960902f, -1.3062541f, 1.0885563f},
};

static const uint16_t deep_integer_test_probabilities[][DEEP_INTEGER_CLASSES] = {
    {29587, 412, 271, 279, 476, 1390, 350},
    {30114, 943, 526, 188, 304, 679, 11},
    {32526, 169, 20, 0, 28, 21, 0},
    {32745, 15, 0, 0, 6, 0, 0},
    {32709, 54, 0, 0, 3, 0, 0},
    {32754, 12, 0, 0, 1, 0, 0},
    {32747, 18, 0, 0, 1, 0, 0},
    {32713, 53, 0, 0, 0, 0, 0},
};

/* Whether this device gives the host's answers, exactly. It restarts the classifier. */
static inline bool deep_integer_self_test(deep_integer_classifier *classifier) {
    labelfree_integer_stream *stream = &classifier->stream;
    labelfree_integer_decision decision;
    size_t frame = 0;
    bool agree = true;
    labelfree_integer_restart(stream);
    for (size_t step = 0; step < 8 + 8 && frame < 8; step++) {
        labelfree_status status = step < 8
            ? labelfree_integer_push_f32(stream, deep_integer_test_rows[step % 7], DEEP_INTEGER_COLUMNS, &decision)
            : LABELFREE_WAITING;
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < DEEP_INTEGER_CLASSES; label++) {
            uint16_t a = decision.probabilities[label], b = deep_integer_test_probabilities[frame][label];
            agree = agree && a == b;
        }
        frame++;
    }
    labelfree_integer_restart(stream);
    return agree && frame == 8;
}

#endif
