/* labelfree for C99 and C++. Written by firmware/tools/header from firmware/c/src. */

#ifndef LABELFREE_H
#define LABELFREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For `known`: nobody has given the frame's class.
#define LABELFREE_UNKNOWN -1

// What a learner makes of its input.
typedef enum {
    // It needs more input.
    LABELFREE_LEARNING,
    // It has a model that fits, and gives labels.
    LABELFREE_TRUSTED,
    // The input follows the prior in more than one way.
    LABELFREE_AMBIGUOUS,
    // The input so far does not follow the prior.
    LABELFREE_NO_FIT,
    // The input no longer fits the model, which gives labels until a trusted one replaces it.
    LABELFREE_STALE,
} labelfree_trust;

// The result of a call. Errors are negative.
typedef int32_t labelfree_status;

// A learner. It must stay where it is once it has started.
typedef struct {
    uint64_t opaque[48];
} labelfree_learner;

// Two slots of flash, numbered 0 and 1, that can be erased apart. Reads and writes are of 256
// bytes, at multiples of that. Each callback returns whether it succeeded.
typedef struct {
    // Passed to each callback.
    void *context;
    // Erases a whole slot.
    bool (*erase)(void *context, size_t slot);
    // Reads from a slot.
    bool (*read)(void *context, size_t slot, size_t offset, uint8_t *bytes, size_t count);
    // Writes to an erased part of a slot.
    bool (*write)(void *context, size_t slot, size_t offset, const uint8_t *bytes, size_t count);
} labelfree_flash;

// A model at work on one stream. It must stay where it is once it has started.
typedef struct {
    size_t opaque[54];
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
    size_t opaque[50];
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

// The sizes that fix a learner's memory. `labelfree replay` prints them.
typedef struct {
    // The features in a frame.
    size_t features;
    // The classes of the prior.
    size_t classes;
    // The most states of the prior.
    size_t states;
    // The entries of the codebook.
    size_t symbols;
    // The frames that a search reads.
    size_t frames;
    // The frames by which a label trails the input.
    size_t lag;
} labelfree_shape;

// The class of one frame.
typedef struct {
    // The likeliest class.
    size_t label;
    // Its probability.
    float confidence;
} labelfree_label;

// Where a learner stands, and what it has done since it was started or restored.
typedef struct {
    // Frames that were pushed or skipped.
    uint64_t frames;
    // Searches that have ended.
    uint32_t searches;
    // Models that a search has put in place. When this grows, a checkpoint is worth its wear.
    uint32_t models;
    // What it makes of its input.
    labelfree_trust trust;
} labelfree_progress;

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

// A callback of a `labelfree_flash` failed, or is null.
#define LABELFREE_FLASH_FAILED -6

// The checkpoint is refused: it was not written to its end.
#define LABELFREE_TRUNCATED 2

// The checkpoint is refused: its checksum does not hold, or the slot holds something else.
#define LABELFREE_ALTERED 3

// The checkpoint is refused: only a later release reads its format.
#define LABELFREE_NEWER 4

// The checkpoint is refused: it is of another shape or prior.
#define LABELFREE_FOREIGN 5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Writes a checkpoint over the older of the two. Power may fail at any byte.
//
// # Safety
// `learner` is all zeros or has been started, and the callbacks do as `labelfree_flash` says.
labelfree_status labelfree_learner_save(labelfree_learner *learner, const labelfree_flash *flash);

// Goes on from the newest sound checkpoint. If there is none, the learner stays as it was, and the
// status is positive: `LABELFREE_WAITING` for erased slots, or the reason for a refusal.
//
// # Safety
// `learner` is all zeros or has been started, and the callbacks do as `labelfree_flash` says.
labelfree_status labelfree_learner_restore(labelfree_learner *learner,
                                           const labelfree_flash *flash);

// The words of memory that a model needs at this lag, or zero if the model is refused.
//
// # Safety
// `model` points to `bytes` bytes.
size_t labelfree_words(const void *model, size_t bytes, size_t lag);

// Checks a model with no hidden layers, and starts a sequence. Each answer is for the frame `lag`
// before the latest.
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

// The same for any model. Only a program that calls it links the code of hidden layers.
//
// # Safety
// As for `labelfree_start`.
labelfree_status labelfree_start_network(labelfree_stream *stream,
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

// Checks an integer model with no hidden layers, and starts a sequence.
//
// # Safety
// `model` points to `bytes` bytes, and `memory` to `words` words. Both stay as the library leaves
// them while the stream is in use, and only one call on a stream runs at a time.
labelfree_status labelfree_integer_start(labelfree_integer_stream *stream,
                                         const void *model,
                                         size_t bytes,
                                         float *memory,
                                         size_t words);

// The same for any integer model. Only a program that calls it links the code of hidden layers.
//
// # Safety
// As for `labelfree_integer_start`.
labelfree_status labelfree_integer_start_network(labelfree_integer_stream *stream,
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

// The words of memory that a learner needs, or zero if its shape is past a limit.
size_t labelfree_learner_words(labelfree_shape shape);

// The bytes in each of a learner's two slots of flash, or zero if its shape is past a limit.
size_t labelfree_learner_slot_bytes(labelfree_shape shape);

// Starts a learner from an exported prior, or from an exported `f32` model that it keeps adapting.
// It copies what it needs of either.
//
// # Safety
// `source` points to `bytes` bytes, and `memory` to `words` words, which stay as the library leaves
// them while the learner is in use. Only one call on a learner runs at a time.
labelfree_status labelfree_learner_start(labelfree_learner *learner,
                                         labelfree_shape shape,
                                         const void *source,
                                         size_t bytes,
                                         uint32_t seed,
                                         float *memory,
                                         size_t words);

// Takes one frame, and its class if that is `known`. If the learner has a model, it labels the
// frame `lag` before; otherwise it returns `LABELFREE_WAITING`.
//
// # Safety
// `learner` is all zeros or has been started, and `frame` points to `features` values.
labelfree_status labelfree_learner_push(labelfree_learner *learner,
                                        const float *frame,
                                        size_t features,
                                        int32_t known,
                                        labelfree_label *label);

// Before a gap, labels the next frame that still waits, until it returns `LABELFREE_WAITING`.
//
// # Safety
// `learner` is all zeros or has been started.
labelfree_status labelfree_learner_drain(labelfree_learner *learner, labelfree_label *label);

// Passes a gap or an idle stretch in constant time, and starts a new sequence.
//
// # Safety
// `learner` is all zeros or has been started.
labelfree_status labelfree_learner_skip(labelfree_learner *learner, uint64_t frames);

// Stops or resumes all learning. A frozen learner still gives labels.
//
// # Safety
// `learner` is all zeros or has been started.
labelfree_status labelfree_learner_freeze(labelfree_learner *learner, bool is_frozen);

// Does a slice of about `units` multiply-adds. It returns `LABELFREE_WAITING` while more work is
// pending, and `LABELFREE_OK` once the device may sleep.
//
// # Safety
// `learner` is all zeros or has been started.
labelfree_status labelfree_learner_work(labelfree_learner *learner, size_t units);

// Tells where a learner stands.
//
// # Safety
// `learner` is all zeros or has been started.
labelfree_status labelfree_learner_progress(labelfree_learner *learner,
                                            labelfree_progress *progress);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LABELFREE_H */
