"""One epoch of an MLP, an autoencoder and an RBM, beside the faster of JAX and scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from harness import FRAMES, UNTUNED, Row, Setup, Shape, fastest
from objective import wait
from sklearn.neural_network import BernoulliRBM, MLPClassifier, MLPRegressor

# These match benches/src/work/networks.rs.
UNITS = 128
BATCH = 256
TUNED = Shape(128, 26)

Arrays = list[jax.Array]
# From parameters, the optimiser's state, the step's number and a batch, to the first two.
Step = Callable[[Arrays, Any, jax.Array, Arrays], tuple[Arrays, Any]]

rng = np.random.default_rng(0)


def uniform(size: float, *lengths: int) -> jax.Array:
    return jnp.array(rng.uniform(-size, size, lengths), dtype=jnp.float32)


def two_layers(inputs: int, units: int, outputs: int) -> Arrays:
    shapes = [(inputs, units), (units,), (units, outputs), (outputs,)]
    return [uniform(0.1, *shape) for shape in shapes]


def forward(parameters: Arrays, frames: jax.Array) -> jax.Array:
    first, first_bias, second, second_bias = parameters
    outputs: jax.Array = jax.nn.relu(frames @ first + first_bias) @ second + second_bias
    return outputs


def classify(parameters: Arrays, state: Any, step: jax.Array, batch: Arrays) -> tuple[Arrays, Any]:
    """Adam on the cross-entropy, with an L2 penalty."""

    def loss(at: Arrays) -> jax.Array:
        fit = jnp.sum(batch[1] * jax.nn.log_softmax(forward(at, batch[0]))) / BATCH
        return 5e-5 * (jnp.sum(at[0] ** 2) + jnp.sum(at[2] ** 2)) - fit

    slopes = jax.grad(loss)(parameters)
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, state[0], slopes)
    squares = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, state[1], slopes)
    rate = 0.01 * jnp.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
    moved = jax.tree.map(lambda p, m, v: p - rate * m / (v**0.5 + 1e-8), parameters, means, squares)
    return moved, (means, squares)


def reconstruct(parameters: Arrays, state: Any, _: jax.Array, batch: Arrays) -> tuple[Arrays, Any]:
    """Adagrad on the squared error."""
    slopes = jax.grad(lambda at: jnp.sum((forward(at, batch[0]) - batch[0]) ** 2))(parameters)
    sums = jax.tree.map(lambda s, g: s + g * g, state, slopes)
    moved = jax.tree.map(lambda p, g, s: p - 0.02 * g / (s**0.5 + 1e-8), parameters, slopes, sums)
    return moved, sums


def jitted_epoch(step: Step, parameters: Arrays, state: Any, data: Arrays) -> float:
    """The whole epoch is one compiled loop, so Python costs nothing."""
    steps = FRAMES // BATCH
    batches = [part[: steps * BATCH].reshape(steps, BATCH, -1) for part in data]

    @jax.jit
    def epoch(start: Any, batches: Arrays) -> Any:
        def body(carried: Any, numbered: Any) -> tuple[Any, None]:
            return step(carried[0], carried[1], numbered[0], numbered[1]), None

        return jax.lax.scan(body, start, (jnp.arange(steps, dtype=jnp.float32), batches))[0]

    return fastest(lambda: wait(epoch((parameters, state), batches))) * FRAMES / (steps * BATCH)


def perceptron(shape: Shape) -> dict[str, float]:
    frames, labels = uniform(1, FRAMES, shape.features), np.arange(FRAMES) % shape.classes
    parameters = two_layers(shape.features, UNITS, shape.classes)
    zeros = jax.tree.map(jnp.zeros_like, parameters)
    data = [frames, jax.nn.one_hot(labels, shape.classes)]
    model = MLPClassifier([UNITS], batch_size=BATCH, shuffle=False)
    epoch = partial(model.partial_fit, np.array(frames), labels, classes=range(shape.classes))
    return {
        "JAX": jitted_epoch(classify, parameters, (zeros, zeros), data),
        "scikit-learn": fastest(epoch),
    }


def autoencoder(shape: Shape) -> dict[str, float]:
    frames, parameters = uniform(1, FRAMES, shape.features), two_layers(*shape, shape.features)
    zeros = jax.tree.map(jnp.zeros_like, parameters)
    model = MLPRegressor(hidden_layer_sizes=[shape.classes], batch_size=BATCH, shuffle=False)
    return {
        "JAX": jitted_epoch(reconstruct, parameters, zeros, [frames]),
        "scikit-learn": fastest(partial(model.partial_fit, np.array(frames), np.array(frames))),
    }


def machine(shape: Shape) -> dict[str, float]:
    bits = rng.integers(0, 2, (FRAMES, shape.features)).astype(np.float32)
    model = BernoulliRBM(shape.classes, batch_size=BATCH, n_iter=1)
    return {"scikit-learn": fastest(partial(model.fit, bits))}


def rows(setup: Setup) -> Iterator[Row]:
    for shape in [TUNED, *UNTUNED]:
        features, classes = shape
        speed_up = 2 if shape == TUNED else 1
        layer = features * classes
        through_units = UNITS * (2 * features + 3 * classes)
        for name, peers, target, work in [
            (f"MLP epoch, {features}→{UNITS}→{classes}", perceptron, speed_up, through_units),
            (f"Autoencoder epoch, {shape}→{features}", autoencoder, 1, 5 * layer),
            (f"RBM epoch, {shape}", machine, 1, 5 * layer),
        ]:
            peer, theirs = min(peers(shape).items(), key=lambda timed: timed[1])
            ours = setup.timed(peers.__name__, shape)
            yield Row(name, peer, theirs, ours, target, multiply_adds=FRAMES * work)
