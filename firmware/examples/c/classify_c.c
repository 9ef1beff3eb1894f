/* Runs two exported models from C: one in floating point, one in integers on raw samples.
 * It is also valid C++. */

#include <stdio.h>

#include "fan.h"
#include "washer.h"

static washer_classifier washer;
static fan_classifier fan;

int main(void) {
    if (washer_start(&washer) != LABELFREE_OK || !washer_self_test(&washer)) return 1;
    if (fan_start(&fan) != LABELFREE_OK || !fan_self_test(&fan)) return 2;

    /* Current, vibration, flow and temperature while the machine spins. */
    const float frame[WASHER_COLUMNS] = {2.0f, 3.2f, -0.5f, 0.0f};
    labelfree_decision phase;
    while (labelfree_push_f32(&washer.stream, frame, WASHER_COLUMNS, &phase) == LABELFREE_WAITING) {}
    printf("washer: %s (%d%%)\n", washer_label(phase.label), (int)(100 * phase.confidence));

    /* ADC counts while the fan rattles. One sample in FAN_WINDOW gets an answer. */
    size_t sound = FAN_CLASSES;
    for (int time = 0; time < 4 * FAN_WINDOW; time++) {
        const int wave = time % 4 < 2 ? 40 : -40, noise = time * time * 37 % 61 - 30;
        const int16_t samples[FAN_COLUMNS] = {(int16_t)(2048 + wave + noise), (int16_t)(1000 - wave / 2 + noise)};
        labelfree_integer_decision decision;
        if (labelfree_integer_push_i16(&fan.stream, samples, FAN_COLUMNS, &decision) == LABELFREE_OK) {
            printf("fan: %s (%d%%)\n", fan_label(decision.label), 100 * decision.confidence / 32768);
            sound = decision.label;
        }
    }
    return phase.label == 6 && sound == 2 ? 0 : 3;
}
