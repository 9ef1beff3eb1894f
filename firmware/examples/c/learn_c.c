/* Learns a fan's phases from an exported prior, then saves and restores a checkpoint.
 * It is also valid C++. */

#include <stdio.h>
#include <string.h>

#include "fan_prior.h"
#include "labelfree.h"

/* `labelfree replay` prints a shape, and the words that it needs. */
static const labelfree_shape shape = {1, 3, 24, 24, 1024, 5};
static float memory[5120];
static labelfree_learner learner;

/* RAM stands in for two sectors of flash. */
static uint8_t sectors[2][8192];

static bool erase_slot(void *context, size_t slot) {
    (void)context;
    memset(sectors[slot], 0xFF, sizeof sectors[slot]);
    return true;
}

static bool read_slot(void *context, size_t slot, size_t offset, uint8_t *bytes, size_t count) {
    (void)context;
    memcpy(bytes, &sectors[slot][offset], count);
    return true;
}

static bool write_slot(void *context, size_t slot, size_t offset, const uint8_t *bytes, size_t count) {
    (void)context;
    memcpy(&sectors[slot][offset], bytes, count);
    return true;
}

static const labelfree_flash flash = {NULL, erase_slot, read_slot, write_slot};

static labelfree_status start(void) {
    const size_t words = sizeof memory / sizeof *memory;
    return labelfree_learner_start(&learner, shape, fan_prior_prior, sizeof fan_prior_prior, 0, memory, words);
}

/* The fan is off for 90 frames, slow for 38 and fast for 14. */
static size_t phase_at(int time) { return time % 142 < 90 ? 0 : time % 142 < 128 ? 1 : 2; }

/* Returns how many frames got the right label. */
static int run(int frames) {
    int right = 0;
    for (int time = 0; time < frames; time++) {
        const float hum = (float)phase_at(time) + (float)(time * time * 37 % 61) / 100;
        labelfree_label answer;
        if (labelfree_learner_push(&learner, &hum, 1, LABELFREE_UNKNOWN, &answer) == LABELFREE_OK) {
            right += answer.label == phase_at(time - (int)shape.lag);
        }
        while (labelfree_learner_work(&learner, 4000) == LABELFREE_WAITING) {}
    }
    return right;
}

int main(void) {
    if (labelfree_learner_slot_bytes(shape) > sizeof sectors[0] || start() != LABELFREE_OK) return 1;
    if (labelfree_learner_restore(&learner, &flash) != LABELFREE_WAITING) return 2;
    run(4000);
    if (labelfree_learner_save(&learner, &flash) != LABELFREE_OK) return 3;

    /* After a reset, it answers at once. */
    if (start() != LABELFREE_OK || labelfree_learner_restore(&learner, &flash) != LABELFREE_OK) return 4;
    const int right = run(500);
    labelfree_progress progress;
    if (labelfree_learner_progress(&learner, &progress) != LABELFREE_OK) return 5;
    printf("restored, and %d of 500 frames are right\n", right);
    return progress.trust == LABELFREE_TRUSTED && right >= 475 ? 0 : 6;
}
