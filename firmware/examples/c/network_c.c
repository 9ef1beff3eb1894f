/* Runs a model with hidden layers from C, in both forms. It is also valid C++. */

#include "deep.h"
#include "deep_integer.h"

static deep_classifier deep;
static deep_integer_classifier rounded;

int main(void) {
    /* The start for linear models, which links less code, refuses it. */
    labelfree_status status =
        labelfree_start(&deep.stream, deep_model, sizeof deep_model, DEEP_LAG, deep.memory, DEEP_WORDS);
    if (status != LABELFREE_BAD_MODEL) return 1;

    if (deep_start(&deep) != LABELFREE_OK || !deep_self_test(&deep)) return 2;
    if (deep_integer_start(&rounded) != LABELFREE_OK || !deep_integer_self_test(&rounded)) return 3;
    return 0;
}
