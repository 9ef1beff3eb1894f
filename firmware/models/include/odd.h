/* Written by `labelfree export`. Export again rather than edit. */
/* A model in f32, with a lag of 1 frames. Its verdict is trusted. */
/* It takes 304 bytes of flash beside the code, and 528 + 216 bytes of RAM. */

#ifndef LABELFREE_EXPORT_odd
#define LABELFREE_EXPORT_odd

#include "labelfree.h"

#define ODD_CLASSES 3

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *odd_label(size_t index) {
    static const char *const names[] = {
        "off",
        "hum",
        "rattle",
    };
    return index < 3 ? names[index] : NULL;
}

static const uint32_t odd_model[] = {
    0x4552464c, 0x00000001, 0x00000130, 0x4f464e49, 0x00000014, 0x00020000, 0x3f800000, 0x3e99999a,
    0x3d03126f, 0x00000000, 0x4c414353, 0x00000000, 0x54484757, 0x00000024, 0x409830d5, 0xc0284f49,
    0xc014bf9e, 0xc02a48d2, 0x40953f5a, 0xc002fe27, 0xc0184061, 0xc00469b1, 0x408f392e, 0x53414942,
    0x0000000c, 0x3ec1db69, 0xbd6a6a47, 0xbef58b0d, 0x52414853, 0x0000000c, 0x3f25c6a4, 0x3e83de3d,
    0x3dc251f5, 0x45444f4e, 0x00000054, 0x00000000, 0x00000010, 0x3e331268, 0x3e331268, 0x3f252949,
    0x3f252949, 0x3f800000, 0x00000001, 0x0000000e, 0x3ec3dc1f, 0x3ec3dc1f, 0x3e842108, 0x3e842108,
    0x3f800000, 0x00000002, 0x00000007, 0x3f0292bf, 0x3f0292bf, 0x3dc6318e, 0x3dc6318e, 0x3f800000,
    0x4b4e494c, 0x00000018, 0x00000002, 0x3f0292bf, 0x00010000, 0x3e331268, 0x00020001, 0x3ec3dc1f,
    0x4c42414c, 0x0000000f, 0x0066666f, 0x006d7568, 0x74746172, 0x0000656c, 0x54414546, 0x0000000c,
    0x3f002f2a, 0xc3002f3f, 0x006e5ca9, 0x0a993178,
};

#define ODD_SYMBOLS 3

/* The text of a symbol, whose index is pushed, in UTF-8, or NULL past the last. */
static inline const char *odd_symbol(size_t index) {
    static const char *const names[] = {
        "*/",
        "\077\077/",
        "\303\251\134n",
    };
    return index < 3 ? names[index] : NULL;
}

/* Each answer is for the frame this many before the latest. */
#define ODD_LAG 1
/* The rows that make one frame, or zero if each row is a frame. */
#define ODD_WINDOW 0
#define ODD_WORDS 132

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {
    labelfree_stream stream;
    float memory[ODD_WORDS];
} odd_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status odd_start(odd_classifier *classifier) {
    return labelfree_start(&classifier->stream, odd_model, sizeof odd_model,
        ODD_LAG, classifier->memory, ODD_WORDS);
}

static const size_t odd_test_rows[] = {
    0,
    1,
    1,
    0,
    1,
    0,
    2,
};

static const float odd_test_probabilities[][ODD_CLASSES] = {
    {0.66592747f, 0.3101566f, 0.023915919f},
    {0.14499f, 0.8464795f, 0.00853049f},
    {0.5364444f, 0.45357758f, 0.009977949f},
    {0.116035536f, 0.8773059f, 0.006658575f},
    {0.4734449f, 0.51848996f, 0.008065112f},
    {0.32070947f, 0.5101032f, 0.16918728f},
    {0.7629416f, 0.13192725f, 0.10513114f},
    {0.7637418f, 0.12883067f, 0.10742756f},
};

/* Whether this device gives the host's answers, to within 1e-5. It restarts the classifier. */
static inline bool odd_self_test(odd_classifier *classifier) {
    labelfree_stream *stream = &classifier->stream;
    labelfree_decision decision;
    size_t frame = 0;
    bool agree = true;
    labelfree_restart(stream);
    for (size_t step = 0; step < 8 + 8 && frame < 8; step++) {
        labelfree_status status = step < 8
            ? labelfree_push_symbol(stream, odd_test_rows[step % 7], &decision)
            : labelfree_drain(stream, &decision);
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < ODD_CLASSES; label++) {
            float a = decision.probabilities[label], b = odd_test_probabilities[frame][label];
            agree = agree && a - b <= 1e-5f && b - a <= 1e-5f;
        }
        frame++;
    }
    labelfree_restart(stream);
    return agree && frame == 8;
}

#endif
