/* Every mistake that the C library can see gets its own status. */

#include <stdio.h>
#include <string.h>

#include "fan.h"
#include "odd.h"
#include "washer.h"

#define EXPECT(call, status) (failures += (call) != (status) && printf("line %d\n", __LINE__))

static washer_classifier washer, copy;
static odd_classifier symbols;
static uint32_t damaged[sizeof washer_model / sizeof(uint32_t)];

static labelfree_status start(const void *model, size_t bytes, size_t lag, size_t words) {
    return labelfree_start(&washer.stream, model, bytes, lag, washer.memory, words);
}

int main(void) {
    const size_t bytes = sizeof washer_model;
    const int32_t row[WASHER_COLUMNS] = {0};
    labelfree_decision decision;
    int failures = 0;

    EXPECT(labelfree_push_i32(&washer.stream, row, WASHER_COLUMNS, &decision), LABELFREE_NOT_STARTED);
    EXPECT(labelfree_words(washer_model, bytes, WASHER_LAG), WASHER_WORDS);
    EXPECT(labelfree_integer_words(fan_model, sizeof fan_model), FAN_WORDS);
    EXPECT(labelfree_words(fan_model, sizeof fan_model, 0), 0);

    EXPECT(washer_start(&washer), LABELFREE_OK);
    EXPECT(labelfree_push_i32(&washer.stream, row, WASHER_COLUMNS - 1, &decision), LABELFREE_BAD_SHAPE);
    EXPECT(labelfree_push_symbol(&washer.stream, 0, &decision), LABELFREE_BAD_SHAPE);
    EXPECT(labelfree_push_i32(&washer.stream, NULL, WASHER_COLUMNS, &decision), LABELFREE_BAD_POINTER);
    EXPECT(labelfree_push_i32(&washer.stream, row, WASHER_COLUMNS, NULL), LABELFREE_BAD_POINTER);
    EXPECT(labelfree_drain(&washer.stream, &decision), LABELFREE_WAITING);
    copy = washer;
    EXPECT(labelfree_restart(&copy.stream), LABELFREE_NOT_STARTED);

    EXPECT(odd_start(&symbols) == LABELFREE_OK && odd_self_test(&symbols), true);
    EXPECT(strcmp(odd_symbol(1), "?" "?/"), 0);
    EXPECT(labelfree_push_i32(&symbols.stream, row, ODD_SYMBOLS, &decision), LABELFREE_BAD_SHAPE);

    memcpy(damaged, washer_model, bytes);
    damaged[20] ^= 1;
    EXPECT(start(damaged, bytes, 0, WASHER_WORDS), LABELFREE_BAD_MODEL);
    EXPECT(start(washer_model, bytes - 1, 0, WASHER_WORDS), LABELFREE_BAD_MODEL);
    EXPECT(start(washer_model, bytes, WASHER_LAG, WASHER_WORDS - 1), LABELFREE_SMALL_MEMORY);
    EXPECT(start(washer_model, bytes, SIZE_MAX, WASHER_WORDS), LABELFREE_SMALL_MEMORY);
    EXPECT(labelfree_restart(&washer.stream), LABELFREE_NOT_STARTED);
    return failures;
}
