/* Written by `labelfree export`. Export again rather than edit. */
/* A model in integers, with no lag. Its verdict is trusted. */
/* It takes 432 bytes of flash beside the code, and 396 + 200 bytes of RAM. */

#ifndef LABELFREE_EXPORT_fan
#define LABELFREE_EXPORT_fan

#include "labelfree.h"

#define FAN_CLASSES 3

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *fan_label(size_t index) {
    static const char *const names[] = {
        "off",
        "hum",
        "rattle",
    };
    return index < 3 ? names[index] : NULL;
}

static const uint32_t fan_model[] = {
    0x4552464c, 0x00000001, 0x000001b0, 0x464e4949, 0x0000000c, 0x08f60002, 0x0000000c, 0x00000020,
    0x4c435349, 0x00000070, 0x00100000, 0x00091416, 0x0010006b, 0x00091410, 0x000032bc, 0x000c11f4,
    0x00002406, 0x000b1963, 0x0000271c, 0x000b1087, 0x000025bf, 0x000b13c1, 0x0000126a, 0x000a16e2,
    0x0007cffd, 0x0009146f, 0x0007d06d, 0x0009146f, 0x00005fc5, 0x000d1250, 0x00004498, 0x000c1316,
    0x000024c9, 0x000b1a35, 0x00004659, 0x000c1154, 0x000021ad, 0x000b11c7, 0x54475749, 0x00000054,
    0x001601ee, 0x0098fc85, 0x0207009e, 0xed6be436, 0xfe7b1b0b, 0x1675036b, 0xecc4e8cf, 0x1252ed08,
    0x054a2550, 0xff2fe69b, 0xfe30288e, 0x027de9bc, 0xe8b2fe47, 0x10aafeb4, 0x09fd033e, 0xf575f2c9,
    0xecd606cb, 0x18500763, 0xee39f881, 0x1a20010d, 0xf58207e2, 0x41494249, 0x0000000c, 0x004981b5,
    0xffe4791b, 0xffafa5d5, 0x52415249, 0x00000006, 0x01f800a1, 0x0000035b, 0x45444f4e, 0x00000054,
    0x00000000, 0x00000010, 0x3e331268, 0x3e331268, 0x3f252949, 0x3f252949, 0x3f800000, 0x00000001,
    0x0000000e, 0x3ec3dc1f, 0x3ec3dc1f, 0x3e842108, 0x3e842108, 0x3f800000, 0x00000002, 0x00000007,
    0x3f0292bf, 0x3f0292bf, 0x3dc6318e, 0x3dc6318e, 0x3f800000, 0x4b4e494c, 0x00000018, 0x00000002,
    0x3f0292bf, 0x00010000, 0x3e331268, 0x00020001, 0x3ec3dc1f, 0x4c42414c, 0x0000000f, 0x0066666f,
    0x006d7568, 0x74746172, 0x0000656c, 0x9be0228a,
};

#define FAN_COLUMNS 2

/* The name of a value of a row, in UTF-8, or NULL past the last. */
static inline const char *fan_column(size_t index) {
    static const char *const names[] = {
        "x",
        "y",
    };
    return index < 2 ? names[index] : NULL;
}

/* Each answer is for the frame this many before the latest. */
#define FAN_LAG 0
/* The rows that make one frame, or zero if each row is a frame. */
#define FAN_WINDOW 32
#define FAN_WORDS 99

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {
    labelfree_integer_stream stream;
    float memory[FAN_WORDS];
} fan_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status fan_start(fan_classifier *classifier) {
    return labelfree_integer_start(&classifier->stream, fan_model, sizeof fan_model,
        classifier->memory, FAN_WORDS);
}

static const float fan_test_rows[][FAN_COLUMNS] = {
    {2035.4585f, 992.9487f},
    {2037.9637f, 970.76495f},
    {2047.6619f, 971.31f},
    {2073.5405f, 1020.66583f},
    {2033.3359f, 974.52094f},
    {2034.7397f, 974.03253f},
    {2019.705f, 975.69226f},
};

static const uint16_t fan_test_probabilities[][FAN_CLASSES] = {
    {32763, 3, 1},
    {32767, 0, 0},
    {32767, 0, 0},
    {32767, 0, 0},
    {32767, 0, 0},
    {32767, 0, 0},
    {32767, 0, 0},
    {32767, 0, 0},
};

/* Whether this device gives the host's answers, exactly. It restarts the classifier. */
static inline bool fan_self_test(fan_classifier *classifier) {
    labelfree_integer_stream *stream = &classifier->stream;
    labelfree_integer_decision decision;
    size_t frame = 0;
    bool agree = true;
    labelfree_integer_restart(stream);
    for (size_t step = 0; step < 256 + 8 && frame < 8; step++) {
        labelfree_status status = step < 256
            ? labelfree_integer_push_f32(stream, fan_test_rows[step % 7], FAN_COLUMNS, &decision)
            : LABELFREE_WAITING;
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < FAN_CLASSES; label++) {
            uint16_t a = decision.probabilities[label], b = fan_test_probabilities[frame][label];
            agree = agree && a == b;
        }
        frame++;
    }
    labelfree_integer_restart(stream);
    return agree && frame == 8;
}

#endif
