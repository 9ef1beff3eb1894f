/* Written by `labelfree export`. Export again rather than edit. */
/* A model in f32, with a lag of 0 frames. Its verdict is trusted. */
/* It takes 1152 bytes of flash beside the code, and 692 + 216 bytes of RAM. */

#ifndef LABELFREE_EXPORT_deep
#define LABELFREE_EXPORT_deep

#include "labelfree.h"

#define DEEP_CLASSES 7

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *deep_label(size_t index) {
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

static const uint32_t deep_model[] = {
    0x4552464c, 0x00000001, 0x00000480, 0x4f464e49, 0x00000014, 0x00020001, 0x3f800000, 0x3f127f7f,
    0x00000000, 0x00000000, 0x4c414353, 0x00000020, 0x3f829516, 0x3f5a1f80, 0x3f6d374c, 0x3f5b6567,
    0x3cd2db20, 0x3f51f7b5, 0x3f1e8c17, 0x3f71cc04, 0x5259414c, 0x00000010, 0x00000004, 0x00010009,
    0x00000009, 0x00010006, 0x4e444948, 0x000001a4, 0x3f860201, 0xbe227ed1, 0x3e32a2d4, 0xbe59ef9f,
    0xbf011975, 0xbf0e6a74, 0x3df9ffe9, 0xbf2f8f16, 0xbe2408af, 0xbf1a0fd9, 0xbe6e1d94, 0x3ee7fac5,
    0x3f06a82d, 0xbf9057f4, 0xbe8c40e8, 0x3eb28ca3, 0xbec81ea2, 0xbead7810, 0xbee1b782, 0xbe7164af,
    0xbfc56224, 0xbe1b364d, 0xbe8c3b24, 0xbf869ba5, 0xbb7ae6da, 0x3f27628e, 0x3f95f822, 0x3e684bad,
    0x3f46fdeb, 0xbd806c57, 0x3db0b9f7, 0xbdd4d527, 0xbe06965f, 0xbf2d1cc1, 0xbe85a5e5, 0x3dcb6f36,
    0x3f3767ac, 0x3fabe46e, 0xbf9e6151, 0x3fbf4ace, 0x3fa30597, 0x3f9e9881, 0x3ee01163, 0x3f807b4d,
    0x3f74abcd, 0xbd28ee6a, 0x3e97cae0, 0x3dff94a1, 0x3f99bb6d, 0x3f80ab8e, 0xbe9d8499, 0x3d61980a,
    0x3fb018cb, 0x3f63a3b2, 0x3e21bbbf, 0x3f840b25, 0xbf19e2e2, 0x3f6d5b95, 0xbebf954a, 0xbf0df28c,
    0xbf8319dd, 0x3fc26f98, 0xbf3d0ef3, 0x3f8ed67e, 0xbd1c55c9, 0x3f9b7df4, 0xbf223afa, 0x3d7d13ce,
    0x3df83ee8, 0x3fcc6913, 0x3d9060b4, 0xbf11a6e8, 0x3e2baac3, 0x3dd48e54, 0x3d0eb848, 0x3ec466a9,
    0x3f916f5f, 0xbee55296, 0x3e7a2fbe, 0xbe0c1e41, 0x3f5bbb71, 0x3ed63af8, 0xbea05397, 0x3eaa3bb9,
    0x3f026d12, 0x3ec27454, 0x3ec2b74d, 0xbda00a05, 0x3e49f595, 0xbe9dee3d, 0x3e1e82bd, 0xbecc8800,
    0x3f6badd0, 0xbf15421a, 0x3f33d5fa, 0xbc57c99d, 0x3dc6eecd, 0x3d30defe, 0x3f68cc8a, 0x3e9e5ca7,
    0x3f06ec41, 0x3fb29ee7, 0x3ee6ec9d, 0xbe6a3799, 0x3ea0ae90, 0x54484757, 0x000000a8, 0x3ee45530,
    0xbf46b51e, 0xbebaf759, 0xbe83824d, 0x3ec1519d, 0xbed25f34, 0x3f70d809, 0x3e420d1e, 0x3ea669fd,
    0xbea1055a, 0x3ed8cb40, 0x3e686592, 0xbf01b258, 0xbfd1c45e, 0xbf595e79, 0xbf735251, 0xbe389631,
    0x3f0b9f04, 0xbf3c4818, 0x3f0728bf, 0x3eceae45, 0xbd81ff8b, 0x3e154ae7, 0x3f59d0ea, 0xbf463453,
    0xbf79fe98, 0x3ea4e757, 0xbdcaa493, 0xbf23fa22, 0xbee99a4b, 0x3f154336, 0x3d7678f7, 0x3f04f22b,
    0xbf457d18, 0x3eaa3bd5, 0x3d607134, 0x3f5068d5, 0xbe3a28f3, 0xbf33bf42, 0xbf0083ff, 0x3ec7b96f,
    0xbf13f66c, 0x53414942, 0x0000001c, 0x3e8ca3c3, 0xbfa7db42, 0xbee1d270, 0xbd4f8203, 0xbf61ec78,
    0x3f93fb98, 0x3f1cbe32, 0x52414853, 0x0000001c, 0x3e97f527, 0x3d27e12c, 0x3dee635f, 0x3e828002,
    0x3da0c0cb, 0x3e080dcb, 0x3da2fb04, 0x45444f4e, 0x000000c4, 0x00000000, 0x00010005, 0x3e360b61,
    0x3c088889, 0x3eeb12c3, 0x3eeb12c3, 0x3f800000, 0x00000001, 0x00000006, 0x3f0de61f, 0x3f0de61f,
    0x3d0edaac, 0x3d0edaac, 0x3f800000, 0x00000002, 0x0000000f, 0x3f0de61d, 0x3f0de61d, 0x3db2919d,
    0x3db2919d, 0x3f800000, 0x00000003, 0x00000010, 0x3e8feab5, 0x3e8feab5, 0x3e3bcdbf, 0x3e3bcdbf,
    0x3f800000, 0x00000004, 0x00000004, 0x3f01bb86, 0x3f01bb86, 0x3d823504, 0x3d823504, 0x3f800000,
    0x00000005, 0x0000000d, 0x3f0c8b25, 0x3f0c8b25, 0x3dea5f43, 0x3dea5f43, 0x3f800000, 0x00000006,
    0x0000000a, 0x3f0fbbc5, 0x3f0fbbc5, 0x3d6b0c7b, 0x3d6b0c7b, 0x3f800000, 0x4b4e494c, 0x00000040,
    0x00000006, 0x3f0fbbc5, 0x00010000, 0x3c088889, 0x00020001, 0x3f0de61f, 0x00030002, 0x3f0de61d,
    0x00040003, 0x3e8feab5, 0x00040005, 0x3f0c8b25, 0x00050004, 0x3e9badd4, 0x00060004, 0x3e4f9270,
    0x4c42414c, 0x00000025, 0x656c6469, 0x6c696600, 0x6568006c, 0x77007461, 0x00687361, 0x69617264,
    0x6972006e, 0x0065736e, 0x6e697073, 0x00000000, 0x54414546, 0x00000023, 0x72727563, 0x00746e65,
    0x72626976, 0x6f697461, 0x6c66006e, 0x7400776f, 0x65706d65, 0x75746172, 0x00006572, 0xffe0bdcc,
};

#define DEEP_COLUMNS 4

/* The name of a value of a row, in UTF-8, or NULL past the last. */
static inline const char *deep_column(size_t index) {
    static const char *const names[] = {
        "current",
        "vibration",
        "flow",
        "temperature",
    };
    return index < 4 ? names[index] : NULL;
}

/* Each answer is for the frame this many before the latest. */
#define DEEP_LAG 0
/* The rows that make one frame, or zero if each row is a frame. */
#define DEEP_WINDOW 0
#define DEEP_WORDS 173

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {
    labelfree_stream stream;
    float memory[DEEP_WORDS];
} deep_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status deep_start(deep_classifier *classifier) {
    return labelfree_start_network(&classifier->stream, deep_model, sizeof deep_model,
        DEEP_LAG, classifier->memory, DEEP_WORDS);
}

static const float deep_test_rows[][DEEP_COLUMNS] = {
    {0.40251303f, 0.5144013f, -0.48774022f, -0.93239945f},
    {1.0035207f, -0.7516453f, 1.3324454f, 1.7167366f},
    {0.2979777f, -0.5637773f, -0.6526848f, -0.7589287f},
    {-0.37333727f, -0.49524307f, -1.5624766f, 0.30280647f},
    {1.4640608f, -0.42278945f, -0.60660404f, 0.31158057f},
    {0.23498422f, -0.36662257f, -1.6555517f, -0.100607336f},
    {0.78892213f, 0.49960902f, -1.3062541f, 1.0885563f},
};

static const float deep_test_probabilities[][DEEP_CLASSES] = {
    {0.9031893f, 0.012582337f, 0.008296904f, 0.008481573f, 0.014495802f, 0.042296022f, 0.010657949f},
    {0.9205807f, 0.027049923f, 0.016247243f, 0.005754645f, 0.009283807f, 0.02073881f, 0.00034471185f},
    {0.9930597f, 0.0047052703f, 0.000644965f, 3.8732695e-5f, 0.0008773022f, 0.0006615428f, 1.2561654e-5f},
    {0.99933976f, 0.000426046f, 1.6672539e-5f, 9.673332e-7f, 0.0002113519f, 4.745223e-6f, 4.6890824e-7f},
    {0.99843144f, 0.001429223f, 2.8436449e-5f, 2.4202146e-7f, 0.00010581049f, 2.8419925e-6f, 1.9891122e-6f},
    {0.99963605f, 0.00032360526f, 1.6267262e-6f, 1.5742566e-8f, 3.8362305e-5f, 1.3124169e-7f, 3.0741762e-7f},
    {0.99943817f, 0.00048986316f, 1.0278517e-6f, 6.762409e-8f, 6.918897e-5f, 4.875158e-7f, 1.2460092e-6f},
    {0.9985503f, 0.0014408856f, 5.0332563e-8f, 2.3015772e-9f, 6.204177e-6f, 1.910941e-6f, 7.27817e-7f},
};

/* Whether this device gives the host's answers, to within 1e-5. It restarts the classifier. */
static inline bool deep_self_test(deep_classifier *classifier) {
    labelfree_stream *stream = &classifier->stream;
    labelfree_decision decision;
    size_t frame = 0;
    bool agree = true;
    labelfree_restart(stream);
    for (size_t step = 0; step < 8 + 8 && frame < 8; step++) {
        labelfree_status status = step < 8
            ? labelfree_push_f32(stream, deep_test_rows[step % 7], DEEP_COLUMNS, &decision)
            : labelfree_drain(stream, &decision);
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < DEEP_CLASSES; label++) {
            float a = decision.probabilities[label], b = deep_test_probabilities[frame][label];
            agree = agree && a - b <= 1e-5f && b - a <= 1e-5f;
        }
        frame++;
    }
    labelfree_restart(stream);
    return agree && frame == 8;
}

#endif
