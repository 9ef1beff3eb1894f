/* labelfree for C99 and C++. Written by firmware/tools/header from firmware/c/src. */

#ifndef LABELFREE_H
#define LABELFREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The result of a call. Errors are negative.
typedef int32_t labelfree_status;

// A model at work on one stream. It must stay where it is once it has started.
typedef struct {
    size_t opaque[48];
} labelfree_stream;

// The answer for one frame.
typedef struct {
    // The likeliest class.
    size_t label;
    // Its probability.
    float confidence;
    // The probability of each class, valid until the next call on the stream.
    const float *probabilities;
} labelfree_decision;

// An integer model at work on one stream. It must stay where it is once it has started.
typedef struct {
    size_t opaque[44];
} labelfree_integer_stream;

// The answer for one frame. A probability of one is 32768.
typedef struct {
    // The likeliest class.
    size_t label;
    // Its probability.
    uint16_t confidence;
    // The probability of each class, valid until the next call on the stream.
    const uint16_t *probabilities;
} labelfree_integer_decision;

// Done. If the call can decide a frame, it did.
#define LABELFREE_OK 0

// Done, but no frame is due: its window or its lag is not complete, or none waits.
#define LABELFREE_WAITING 1

// A pointer is null or is not aligned for its type. A model needs a multiple of four.
#define LABELFREE_BAD_POINTER -1

// The handle is all zeros, or its start failed.
#define LABELFREE_NOT_STARTED -2

// The bytes are damaged, cut short, of a later version, or not of the kind that the call takes.
#define LABELFREE_BAD_MODEL -3

// The memory is too small.
#define LABELFREE_SMALL_MEMORY -4

// A size or the kind of input is not the model's, or is past a limit.
#define LABELFREE_BAD_SHAPE -5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The words of memory that a model needs at this lag, or zero if the model is refused.
//
// # Safety
// `model` points to `bytes` bytes.
size_t labelfree_words(const void *model, size_t bytes, size_t lag);

// Checks a model and starts a sequence. Each answer is for the frame `lag` before the latest.
//
// # Safety
// `model` points to `bytes` bytes, and `memory` to `words` words. Both stay as the library leaves
// them while the stream is in use, and only one call on a stream runs at a time.
labelfree_status labelfree_start(labelfree_stream *stream,
                                 const void *model,
                                 size_t bytes,
                                 size_t lag,
                                 float *memory,
                                 size_t words);

// Takes one row, and decides a frame if one is due. A value that is not finite is missing.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_push_f32(labelfree_stream *stream,
                                    const float *row,
                                    size_t columns,
                                    labelfree_decision *decision);

// The same for a row of 16-bit integers, in the units of the fitted table.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_push_i16(labelfree_stream *stream,
                                    const int16_t *row,
                                    size_t columns,
                                    labelfree_decision *decision);

// The same for a row of 32-bit integers, in the units of the fitted table.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_push_i32(labelfree_stream *stream,
                                    const int32_t *row,
                                    size_t columns,
                                    labelfree_decision *decision);

// The same for a model of symbols. An index past its alphabet is missing.
//
// # Safety
// `stream` is all zeros or has been started.
labelfree_status labelfree_push_symbol(labelfree_stream *stream,
                                       size_t symbol,
                                       labelfree_decision *decision);

// At the end of a sequence, decides the next frame that still waits for its lag. Once none does, it
// returns `LABELFREE_WAITING` and starts a new sequence.
//
// # Safety
// `stream` is all zeros or has been started.
labelfree_status labelfree_drain(labelfree_stream *stream, labelfree_decision *decision);

// Starts a new sequence.
//
// # Safety
// `stream` is all zeros or has been started.
labelfree_status labelfree_restart(labelfree_stream *stream);

// The words of memory that an integer model needs, or zero if the model is refused.
//
// # Safety
// `model` points to `bytes` bytes.
size_t labelfree_integer_words(const void *model, size_t bytes);

// Checks an integer model and starts a sequence.
//
// # Safety
// `model` points to `bytes` bytes, and `memory` to `words` words. Both stay as the library leaves
// them while the stream is in use, and only one call on a stream runs at a time.
labelfree_status labelfree_integer_start(labelfree_integer_stream *stream,
                                         const void *model,
                                         size_t bytes,
                                         float *memory,
                                         size_t words);

// Takes one row, and decides a frame if one is due. A value that is not finite is missing.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_integer_push_f32(labelfree_integer_stream *stream,
                                            const float *row,
                                            size_t columns,
                                            labelfree_integer_decision *decision);

// The same for a row of 16-bit integers, in the units of the fitted table.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_integer_push_i16(labelfree_integer_stream *stream,
                                            const int16_t *row,
                                            size_t columns,
                                            labelfree_integer_decision *decision);

// The same for a row of 32-bit integers, in the units of the fitted table.
//
// # Safety
// `stream` is all zeros or has been started, and `row` points to `columns` values.
labelfree_status labelfree_integer_push_i32(labelfree_integer_stream *stream,
                                            const int32_t *row,
                                            size_t columns,
                                            labelfree_integer_decision *decision);

// Starts a new sequence.
//
// # Safety
// `stream` is all zeros or has been started.
labelfree_status labelfree_integer_restart(labelfree_integer_stream *stream);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LABELFREE_H */
