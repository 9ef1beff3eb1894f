/* Written by `labelfree export`. Export again rather than edit. */
/* A prior, in 176 bytes of flash. */

#ifndef LABELFREE_EXPORT_fan_prior
#define LABELFREE_EXPORT_fan_prior

#include "labelfree.h"

#define FAN_PRIOR_CLASSES 3

/* The name of a class, in UTF-8, or NULL past the last. */
static inline const char *fan_prior_label(size_t index) {
    static const char *const names[] = {
        "off",
        "hum",
        "rattle",
    };
    return index < 3 ? names[index] : NULL;
}

static const uint32_t fan_prior_prior[] = {
    0x4552464c, 0x00000001, 0x000000b0, 0x464e4950, 0x00000004, 0x3d03126f, 0x45444f4e, 0x00000054,
    0x00000000, 0x00000010, 0x3e331268, 0x3e331268, 0x3f252949, 0x3f252949, 0x3f800000, 0x00000001,
    0x0000000e, 0x3ec3dc1f, 0x3ec3dc1f, 0x3e842108, 0x3e842108, 0x3f800000, 0x00000002, 0x00000007,
    0x3f0292bf, 0x3f0292bf, 0x3dc6318e, 0x3dc6318e, 0x3f800000, 0x4b4e494c, 0x00000018, 0x00000002,
    0x3f0292bf, 0x00010000, 0x3e331268, 0x00020001, 0x3ec3dc1f, 0x4c42414c, 0x0000000f, 0x0066666f,
    0x006d7568, 0x74746172, 0x0000656c, 0x2c9145f2,
};

#endif
